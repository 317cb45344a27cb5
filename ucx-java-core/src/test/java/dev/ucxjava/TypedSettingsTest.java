package dev.ucxjava;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.ucxjava.testing.ChildProcess;
import dev.ucxjava.testing.UcxPrefix;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A setting does what was meant, or is refused with the right form. */
class TypedSettingsTest {
  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          TCP_PORT_RANGE    | 40010:40020  | 40010-40020
          TCP_PORT_RANGE    | 40020-40010  | the lowest and the highest
          TCP_PORT_RANGE    | 65000-70000  | the lowest and the highest
          RNDV_THRESH       | 1,5M         | 1536k
          RNDV_THRESH       | 1.5M         | 1536k
          RNDV_THRESH       | 1mb500kb     | 1536k
          MM_SEG_SIZE       | -8k          | 1536k
          BCOPY_THRESH      | 99999999999g | 1536k
          TLS               | tcp, sm      | tcp,sm
          TLS               | tcp;sm       | tcp,sm
          TLS               | ^ TCP        | ^tcp
          TLS               | ^tcp,^sm     | one ^ at the start
          TLS               | "tcp"        | quotes
          TLS               | ``           | names no transport
          NET_DEVICES       | lo eth0      | lo,eth0
          TCP_MAX_POLL      | 1,000        | digits alone
          TCP_MAX_POLL      | 4k           | digits alone
          TCP_MAX_POLL      | 4294967297   | digits alone
          TCP_TX_MAX_BUFS   | 0100         | no leading 0
          RNDV_PERF_DIFF    | 1,5          | decimal point
          TCP_KEEPIDLE      | -5s          | 1.5s
          KEEPALIVE_INTERVAL| 0            | write inf for never
          NUM_PPN           | 0            | above 0
          TCP_RCVBUF        | 0            | above 0
          SYSV_SEG_SIZE     | 0            | above 0
          ALLOC_PRIO        | hep          | Invalid allocation method: hep
          """)
  void aValueThatUcxWouldMisreadIsRefused(String key, String value, String remedy) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Context.builder().option(key, value).build())
        .withMessageContainingAll(key, remedy);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          TCP_PORT_RANGE  | 40010 - 40020 | 40010-40020
          BCOPY_THRESH    | 2MBytes       | 2M
          BCOPY_THRESH    | -1            | inf
          TLS             | sm,tcp,       | sm,tcp
          TCP_MAX_POLL    | 5 # a comment | 5
          TCP_TX_MAX_BUFS | 0x400         | 1024
          RNDV_PERF_DIFF  | 15e-1         | 1.500
          TCP_KEEPIDLE    | .5msec        | 500.00us
          """)
  void aValueThatUcxReadsAsMeantIsTaken(String key, String value, String read) {
    try (Context context = Context.builder().option(key, value).build()) {
      assertThat(context.configuration().option(key).value()).isEqualTo(read);
    }
  }

  @Test
  void aTransportsRefusalNamesTheOption() {
    try (Context context = Context.builder().option("SYSV_FIFO_SIZE", "100").build()) {
      assertThatExceptionOfType(UcxException.class)
          .isThrownBy(() -> context.workerBuilder().wire(Wire.PLAIN).build())
          .withMessageContainingAll("power of two", "SYSV_FIFO_SIZE=100");
    }
  }

  @Test
  void aVariableIsNamedUnlessCodeOverrulesIt() {
    assertThat(child("", "TLS=sm").env("UCX_TLS", "").run().lines())
        .containsExactly(
            "TLS= (from the variable UCX_TLS) names no transport; write all, or a list such as sm,tcp",
            "TLS=sm");
    assertThat(
            child("", "TLS=sm").env("UCX_TLS", "\uFEFFtcp").env("LC_ALL", "C.UTF-8").run().lines())
        .hasSize(2)
        .satisfies(
            lines ->
                assertThat(lines.getFirst())
                    .contains("is no value for the variable UCX_TLS", ": tcp"))
        .endsWith("TLS=sm");
  }

  @Test
  void aFileFromWindowsIsReadAndItsIgnoredLinesAreLoggedOnce() throws IOException {
    Path file =
        write(
            "\uFEFFUCX_TLS = tcp ; for now\r\nexport UCX_TCP_MAX_POLL=5\r\nUCX_TCP_NO_DELAY=n\r\nUCX_MM_SEG_SIZE=4k\r\n");
    try (ChildProcess child = child("", "").start()) {
      assertThat(child.awaitSuccess().lines()).containsExactly("TLS=tcp", "TLS=tcp");
      assertThat(child.stderr().lines().filter(line -> line.contains(file.toString())))
          .satisfiesExactly(
              line -> assertThat(line).contains("line 2", "write UCX_TCP_MAX_POLL=5"),
              line -> assertThat(line).contains("line 3", "did you mean TCP_NODELAY?"));
    }
  }

  @Test
  void aLineThatUcxRefusesIsNamed() throws IOException {
    Path file = write("# Tuning\nUCX_TCP_NODELAY=n # slower\n");
    assertThat(child("").run())
        .contains("UCX_TCP_NODELAY in " + file + " line 2", "a line of its own");
  }

  @Test
  void everythingThatUcxInfoPrintsIsTaken() throws IOException {
    write(UcxPrefix.tool("ucx_info", "-c").env("UCX_MEM_EVENTS", "no").run());
    try (ChildProcess child = child("").start()) {
      assertThat(child.awaitSuccess()).isEqualTo("TLS=all\n");
      assertThat(child.stderr()).doesNotContain("ucx.conf");
    }
  }

  private Path write(String text) throws IOException {
    return Files.writeString(folder.toRealPath().resolve("ucx.conf"), text);
  }

  private ChildProcess.Builder child(String... options) {
    return ChildProcess.java(Child.class, options).env("UCX_CONFIG_DIR", folder.toString());
  }

  /** Makes a context with each option in turn, or with none, and prints its TLS or the refusal. */
  static final class Child {
    public static void main(String[] options) {
      for (String option : options) {
        Context.Builder builder = Context.builder();
        String[] parts = option.split("=", 2);
        try (Context context =
            (option.isEmpty() ? builder : builder.option(parts[0], parts[1])).build()) {
          System.out.println(context.configuration().option("TLS"));
        } catch (IllegalArgumentException e) {
          System.out.println(e.getMessage());
        }
      }
    }
  }
}
