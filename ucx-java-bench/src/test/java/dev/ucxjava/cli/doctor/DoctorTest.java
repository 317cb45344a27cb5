package dev.ucxjava.cli.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.Gson;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.ucxjava.cli.Cli;
import dev.ucxjava.cli.Failure;
import dev.ucxjava.cli.doctor.Diagnosis.Device;
import dev.ucxjava.cli.doctor.Diagnosis.Lane;
import dev.ucxjava.cli.doctor.Diagnosis.Setting;
import dev.ucxjava.testing.ChildProcess;
import dev.ucxjava.testing.UcxPrefix;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DoctorTest {
  @Test
  void theJsonDescribesUcxAndItsSelfTest() {
    String json = Cli.run("doctor --json --set RNDV_THRESH=64k");
    Diagnosis found = new Gson().fromJson(json, Diagnosis.class);

    JsonObject fields = JsonParser.parseString(json).getAsJsonObject();
    assertThat(fields.keySet())
        .containsExactly(
            "formatVersion",
            "java",
            "ucx",
            "verbs",
            "transports",
            "otherHosts",
            "cuda",
            "settings",
            "files",
            "ignored",
            "selfTest",
            "warnings",
            "error");
    assertThat(found.formatVersion()).isEqualTo(1);
    assertThat(found.ucx().path()).isEqualTo(UcxPrefix.lib().resolve("libucp.so.0").toString());
    assertThat(found.ucx().source()).isEqualTo("CONFIGURED");
    assertThat(found.ucx().attempts())
        .last()
        .asString()
        .endsWith("loaded UCX " + found.ucx().version());
    assertThat(found.transports()).contains(new Device("tcp", "lo", "NETWORK"));
    assertThat(found.otherHosts()).isIn(Lane.SOCKET, Lane.RDMA);
    assertThat(found.settings())
        .contains(new Setting("TCP_CONN_NB", "y", "n", "LIBRARY"))
        .anyMatch(each -> each.key().equals("RNDV_THRESH") && each.source().equals("CODE"))
        .noneMatch(each -> each.key().equals("NET_DEVICES"));
    assertThat(found.selfTest().transports()).first().asString().endsWith("/memory");
    assertThat(found.selfTest().latencyNanos()).isPositive();
    assertThat(found.selfTest().bytesPerSecond()).isPositive();
    assertThat(found.warnings()).noneMatch(each -> each.kind().equals("TCP_WITHIN_HOST"));
    assertThat(found.ignored()).isEmpty();
    assertThat(found.error()).isNull();
  }

  @Test
  void theTextNamesASlowDownOnceWithItsRemedy() {
    try (ChildProcess doctor =
        Cli.prepare("doctor --plain").env("UCX_MM_ERROR_HANDLING", "n").start()) {
      assertThat(doctor.awaitSuccess(Cli.LIMIT))
          .containsPattern("self-test +passed between two processes, over tcp/lo")
          .containsPattern("WARNING +The connection .* over TCP.*\nremedy +Set MM_ERROR_HANDLING=y")
          .containsPattern("CUDA +\\S+");
      assertThat(doctor.stderr()).doesNotContain("over TCP");
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {"tcp | UCX's TCP | tcp/lo", "^sm,ib | the connection's socket | socket/tcp"})
  void theLaneThatItNamesIsTheOneThatItsSelfTestTakes(
      String transports, String lane, String taken) {
    assertThat(Cli.run("doctor --set TLS=" + transports))
        .containsPattern("other hosts +by " + lane)
        .containsPattern("self-test +passed between two processes, over " + taken);
  }

  @Test
  void pointsAtTheLinesThatAreIgnoredAndAtTheOneThatIsWrong(@TempDir Path folder)
      throws IOException {
    Path file = folder.toRealPath().resolve("ucx.conf");
    Files.writeString(file, "export UCX_RNDV_THRESH=8k\nTCP_NODELAY=n\nUCX_TLS=tcp # for now\n");
    try (ChildProcess doctor =
        Cli.prepare("doctor").directory(folder).env("UCX_TCP_NO_DELAY", "y").start()) {
      assertThat(Cli.awaitFailure(doctor, Failure.WRONG_USAGE))
          .contains("UCX_TLS in " + file + " line 3", "a line of its own");
      assertThat(doctor.stdout().replaceAll("\\s+", " "))
          .contains(
              "IGNORED "
                  + file
                  + " line 1 UCX reads only lines that start with UCX_; write UCX_RNDV_THRESH=8k",
              "IGNORED "
                  + file
                  + " line 2 UCX reads only lines that start with UCX_; write UCX_TCP_NODELAY=n",
              "IGNORED the variable UCX_TCP_NO_DELAY this UCX has no option TCP_NO_DELAY; did you mean TCP_NODELAY?")
          .containsPattern("read from .*" + Pattern.quote(file.toString()) + " IGNORED");
    }
  }

  @Test
  void aUcxThatDoesNotLoadStillGivesJson(@TempDir Path empty) {
    try (ChildProcess doctor =
        Cli.prepare("doctor --json").property("ucxjava.library.path", empty.toString()).start()) {
      assertThat(Cli.awaitFailure(doctor, Failure.FAILED)).contains("Cannot load UCX");

      Diagnosis found = new Gson().fromJson(doctor.stdout(), Diagnosis.class);
      assertThat(found.ucx()).isNull();
      assertThat(found.error()).contains(empty + ": holds no libucp.so.0");
    }
  }
}
