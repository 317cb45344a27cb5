package dev.ucxjava.cli;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.file.StandardOpenOption.APPEND;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.Context;
import dev.ucxjava.Worker;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.ChildProcess;
import dev.ucxjava.testing.ChildProcess.Signal;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Waits;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ListenAndSendTest {
  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource({
    "--tag greeting, /memory",
    "--api am --id 7 --set TLS=tcp, tcp/lo",
    "--echo --set TLS=self, socket/tcp",
    "--plain --echo --tag 0xffffffffffffffff --set TLS=tcp, tcp/lo",
    "--plain --no-failure-detection --echo --api am, /memory"
  })
  void aFileArrivesAsOftenAsItIsSent(String options, String transport) throws IOException {
    byte[] bytes = Bytes.pattern(3_000_001, 1).toArray(JAVA_BYTE);
    Path file = Files.write(folder.resolve("in"), bytes);
    Path output = Files.writeString(folder.resolve("out"), "to be replaced");
    try (var listener = Cli.start("listen --port 0 --once --output " + output + " " + options)) {
      String address = Cli.addressOf(listener);

      assertThat(Cli.run("send " + address + " --count 2 --file " + file + " " + options))
          .startsWith("sent 2 messages (6000002 bytes) to " + address)
          .contains(transport);
      assertThat(listener.awaitSuccess()).contains("received 2 messages (6000002 bytes) from");
    }
    Files.write(file, bytes, APPEND);
    assertThat(Files.mismatch(file, output)).isEqualTo(-1);
  }

  @Test
  void aListenerServesClientsSideBySideOutlivesADeadOneAndEndsAtCtrlC() {
    // A test that runs in the background would pass its deafness to Ctrl-C on.
    try (var listener =
            Cli.prepare("listen --port 0 --echo --api am")
                .under("env", "--default-signal=INT")
                .start();
        Context context = Context.create();
        Worker worker = context.newWorker()) {
      String address = Cli.addressOf(listener);
      var idle = Waits.await(worker.connect(Addresses.parse(address)));

      assertThat(Cli.run("send " + address + " --echo --api am --bytes 0 --count 3"))
          .contains("3 messages (0 bytes)", "echo intact");
      idle.abort();
      Waits.until("the loss is reported", () -> listener.stderr().contains("lost the connection"));
      assertThat(Cli.run("send " + address + " --echo --api am --bytes 64k --count 50"))
          .contains("50 messages (3276800 bytes)", "echo intact");

      listener.signal(Signal.INT);
      Cli.awaitFailure(listener, 130);
    }
  }

  @Test
  void aSenderThatTakesNoEchoesLosesNoMessage() throws IOException {
    Path pipe = folder.resolve("pipe");
    ChildProcess.command("mkfifo", pipe.toString()).run();
    try (var listener = Cli.start("listen --port 0 --once --echo --output " + pipe);
        InputStream stored = new FileInputStream(pipe.toFile())) {
      // The full pipe holds the listener back until the sender has gone.
      Cli.run("send " + Cli.addressOf(listener) + " --bytes 1k --count 200");

      assertThat(stored.transferTo(OutputStream.nullOutputStream())).isEqualTo(200 << 10);
      assertThat(listener.awaitExit()).isOne();
      assertThat(listener.stderr()).contains("give both sides --echo");
    }
  }

  @Test
  void theCommandsKnowOfATransportThatUcxConfChooses() throws IOException {
    Files.writeString(folder.resolve("ucx.conf"), "UCX_TLS=tcp\n");

    assertThat(Cli.prepare("doctor --json").env("UCX_CONFIG_DIR", folder.toString()).run())
        .containsPattern("\"otherHosts\" ?: ?\"UCX_TCP\"");
  }

  @Test
  void onlyASenderWithTheSecretIsServed() throws IOException {
    Path unix = Files.writeString(folder.resolve("unix"), "open sesame\n");
    Path windows = Files.writeString(folder.resolve("windows"), "\uFEFFopen sesame\r\n");
    Path other = Files.writeString(folder.resolve("other"), "open barley\n");
    try (ChildProcess listener = Cli.start("listen --port 0 --once --secret-file " + unix)) {
      String send = "send --bytes 8 " + Cli.addressOf(listener);

      assertThat(Cli.fail(send, 1)).contains("it demands a secret");
      assertThat(Cli.fail(send + " --secret-file " + other, 1)).contains("another secret");
      assertThat(Cli.run(send + " --secret-file " + windows)).startsWith("sent 1 message");
      assertThat(listener.awaitSuccess()).contains("received 1 message (8 bytes)");
      assertThat(listener.stderr()).contains("does not have the secret").doesNotContain("sesame");
    }
  }

  @Test
  void aWrongEchoIsNoticed() {
    try (Context context = Context.create();
        Worker worker = context.newWorker()) {
      var listener =
          worker.listen(
              Pair.ANY_PORT,
              peer ->
                  peer.receive(0)
                      .thenAccept(
                          message -> {
                            var bytes = message.segment();
                            bytes.set(JAVA_BYTE, 300_000, (byte) ~bytes.get(JAVA_BYTE, 300_000));
                            peer.send(0, bytes);
                          }));

      assertThat(Cli.fail("send --echo " + Addresses.format(listener.localAddress()), 1))
          .contains("differs from what was sent at byte 300000");
    }
  }

  @Test
  void sidesThatDisagreeOnTheTagBothSaySo() {
    try (ChildProcess listener = Cli.start("listen --port 0 --once --tag 1")) {
      String address = Cli.addressOf(listener);

      assertThat(Cli.fail("send " + address + " --tag 2 --bytes 8 --echo --timeout 3s", 3))
          .contains("timed out after 3s waiting for tag 0x2");
      assertThat(Cli.awaitFailure(listener, 1)).contains("1 message that did not match tag 0x1");
    }
  }

  @Test
  void aBusyPortIsNamedAndCostsTheOutputFileNothing() throws IOException {
    Path output = Files.writeString(folder.resolve("out"), "precious");
    try (var taken = new ServerSocket(0, 1, Pair.ANY_PORT.getAddress())) {
      assertThat(Cli.fail("listen --port " + taken.getLocalPort() + " --output " + output, 1))
          .contains("127.0.0.1:" + taken.getLocalPort());
    }
    assertThat(output).hasContent("precious");
  }

  @Test
  void aRefusalFailsAndSilenceTimesOut() throws IOException {
    try (var silent = new ServerSocket(0, 1, Pair.ANY_PORT.getAddress());
        var refusing = new Socket()) {
      refusing.bind(Pair.ANY_PORT);

      assertThat(Cli.fail("send 127.0.0.1:" + refusing.getLocalPort(), 1))
          .contains("nothing listens there");
      assertThat(Cli.fail("send --timeout 200ms 127.0.0.1:" + silent.getLocalPort(), 3))
          .contains("no answer from");
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "send | 2 | Missing required parameter",
        "listen --port 0 --secret-file /no/such/secret | 2 | /no/such/secret: no such file",
        "listen --port 0 --plain --secret-file /dev/null | 2 | needs the managed wire",
        "listen --port 0 --tag 0x1000000000000 | 2 | more than 48 bits",
        "listen --port 0 --set RNDV_THRESH=soon | 2 | RNDV_THRESH",
        "listen --port 0 --output /no/such/folder/out | 1 | /no/such/folder/out: no such file",
        "listen --port 0 --once --timeout 10ms | 3 | waiting for a client"
      })
  void mistakesAreNamed(String arguments, int status, String message) {
    assertThat(Cli.fail(arguments, status)).contains(message);
  }
}
