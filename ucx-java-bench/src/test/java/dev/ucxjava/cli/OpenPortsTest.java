package dev.ucxjava.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.testing.ChildProcess;
import dev.ucxjava.testing.ChildProcess.Signal;
import dev.ucxjava.testing.Prerequisites;
import dev.ucxjava.testing.Waits;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the commands open on a host with two network cards, which is a namespace of the test's. */
class OpenPortsTest {
  private static final String BOUND = "10.9.0.1";
  private static final String TWO_CARDS =
      """
      set -e
      mount -t sysfs sysfs /sys
      ip link add one type veth peer name two
      ip address add 10.9.0.1/24 dev one
      ip address add 10.9.1.1/24 dev two
      for device in lo one two; do ip link set $device up; done
      exec "$@"
      """;

  @Test
  void aListenerHasOnePort() {
    try (ChildProcess listener = listen("")) {
      String address = Cli.addressOf(listener);

      assertThat(portsBeside(listener)).containsExactly(address);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"--plain", "--set TLS=tcp"})
  void ucxsTcpKeepsToTheCardThatIsUsed(String options) {
    try (ChildProcess listener = listen(options)) {
      String address = Cli.addressOf(listener);
      int listenersOwn = portsBeside(listener).size();
      // The sender is then still there when its ports are counted.
      listener.signal(Signal.STOP);
      try (ChildProcess sender =
          Cli.prepare("send --bytes 8 " + address + " " + options)
              .under(
                  "nsenter", "--target", String.valueOf(listener.pid()), "--net", "--mount", "--wd")
              .start()) {
        Waits.until("the sender dials", () -> !sockets(listener, "established").isEmpty());

        assertThat(portsBeside(listener))
            .hasSizeGreaterThan(listenersOwn)
            .allMatch(port -> port.startsWith(BOUND + ":"));
        listener.signal(Signal.CONT);
        assertThat(sender.awaitSuccess(Cli.LIMIT)).startsWith("sent 1 message");
      }
    }
  }

  private static ChildProcess listen(String options) {
    Prerequisites.root();
    Prerequisites.program("ip");
    return Cli.prepare("listen --port 0 --host " + BOUND + " " + options)
        .under(Prerequisites.program("unshare"), "--net", "--mount", "sh", "-c", TWO_CARDS, "sh")
        .start();
  }

  private static List<String> portsBeside(ChildProcess process) {
    return sockets(process, "listening");
  }

  /** The local addresses of all TCP sockets in that state, in the process's namespace. */
  private static List<String> sockets(ChildProcess process, String state) {
    return ChildProcess.command(
            "nsenter",
            "--target",
            String.valueOf(process.pid()),
            "--net",
            "ss",
            "-Htn",
            "state",
            state)
        .run()
        .lines()
        .map(line -> line.strip().split(" +")[2])
        .toList();
  }
}
