package dev.ucxjava.netty.comparison;

import dev.ucxjava.testing.ChildProcess;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * What {@code ucx-java-netty/compare} runs: each stack between two fresh JVMs. Its name keeps it
 * out of the build's tests.
 */
@Timeout(150)
class Comparison {
  private static final Pattern FIGURE = Pattern.compile("(.+): ([0-9.]+) (us|GB/s).*");
  private static final Map<String, Double> EPOLL_SPEEDS = new HashMap<>();

  @ParameterizedTest
  @EnumSource
  void netty(Stack stack) {
    measure(NettyPeer.class, stack);
  }

  @ParameterizedTest
  @EnumSource(names = {"EPOLL", "UCX"})
  void grpc(Stack stack) {
    measure(GrpcPeer.class, stack);
  }

  private static void measure(Class<?> peer, Stack stack) {
    try (ChildProcess server = jvm(peer, stack).start()) {
      String[] ports = server.awaitLine("ports ").split(" ");
      try (ChildProcess client = jvm(peer, stack, ports[1], ports[2]).start()) {
        client
            .awaitSuccess(Duration.ofSeconds(100))
            .lines()
            .forEach(line -> System.out.printf("%-15s %s%s%n", stack, line, ratio(stack, line)));
      }
    }
  }

  /** How the line's figure compares with the best of epoll's, which are measured first. */
  private static String ratio(Stack stack, String line) {
    Matcher figure = FIGURE.matcher(line);
    if (!figure.matches()) {
      return "";
    }
    double value = Double.parseDouble(figure.group(2));
    double speed = figure.group(3).equals("us") ? 1 / value : value;
    if (!stack.isUcx()) {
      EPOLL_SPEEDS.merge(figure.group(1), speed, Math::max);
      return "";
    }
    return " (%.2f times the best epoll)".formatted(speed / EPOLL_SPEEDS.get(figure.group(1)));
  }

  private static ChildProcess.Builder jvm(Class<?> peer, Stack stack, String... ports) {
    String[] arguments =
        Stream.concat(Stream.of(stack.name()), Stream.of(ports)).toArray(String[]::new);
    ChildProcess.Builder jvm =
        ChildProcess.java(peer, arguments)
            .withoutJvmOption("-ea")
            .withoutJvmOption("-XX:TieredStopAtLevel")
            .jvmOptions("-Xms512m", "-Duser.language=en", "-Duser.country=US");
    if (!stack.isUcx()) {
      // Netty's fastest buffers, which it no longer uses by default.
      jvm.jvmOptions("--sun-misc-unsafe-memory-access=allow");
    }
    return stack == Stack.EPOLL_ONE_CORE ? jvm.under("taskset", "--cpu-list", "0") : jvm;
  }
}
