package dev.ucxjava.netty.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.Context;
import dev.ucxjava.Transport;
import dev.ucxjava.Worker;
import dev.ucxjava.netty.MockDns;
import dev.ucxjava.testing.ChildProcess;
import dev.ucxjava.testing.Waits;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each framework's client calls its server, in a process each. */
class HttpTest {
  @ParameterizedTest
  @ValueSource(classes = {ReactorExample.class, VertxExample.class})
  void callsByHostNameAndShutsDownCleanly(Class<?> example) throws IOException {
    try (MockDns dns = MockDns.start();
        ChildProcess server = ChildProcess.java(example).start()) {
      int port = Integer.parseInt(server.awaitLine("port ").substring(5));
      List<String> urls =
          Stream.of(MockDns.NAME, MockDns.TCP_NAME, "localhost")
              .map(host -> "http://" + host + ":" + port + "/")
              .toList();
      String[] arguments =
          Stream.concat(Stream.of("" + dns.address().getPort()), urls.stream())
              .toArray(String[]::new);
      try (ChildProcess client = ChildProcess.java(example, arguments).start()) {
        assertThat(client.awaitSuccess().lines())
            .isEqualTo(urls.stream().map(url -> url + " has echoed").toList());
        assertThat(complaints(client)).isEmpty();
      }
      assertThat(transportsTo(port)).extracting(Transport::name).containsOnly("sysv");
      server.closeInput();
      server.awaitSuccess();
      assertThat(complaints(server)).isEmpty();
    }
  }

  /** Shows that the server is not on plain TCP, and so neither was its client. */
  private static List<Transport> transportsTo(int port) {
    try (Context context = Context.create();
        Worker worker = context.newWorker()) {
      return Waits.await(worker.connect(new InetSocketAddress("127.0.0.1", port))).transports();
    }
  }

  /** What was logged, without the JVM's own warnings about other libraries' use of Unsafe. */
  private static List<String> complaints(ChildProcess child) {
    return child.stderr().lines().filter(line -> !line.startsWith("WARNING: ")).toList();
  }
}
