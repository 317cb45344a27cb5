package dev.ucxjava.bench.run;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ucxjava.bench.run.Run.Pattern;
import dev.ucxjava.bench.side.Place;
import dev.ucxjava.bench.side.Workload;
import dev.ucxjava.bench.side.Workload.Api;
import dev.ucxjava.bench.side.Workload.Buffers;
import dev.ucxjava.bench.side.Workload.Stack;
import dev.ucxjava.cli.Addresses;
import dev.ucxjava.cli.Failure;
import dev.ucxjava.cli.transfer.MessageMemory;
import dev.ucxjava.cli.transfer.SecretFile;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Waits;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.HdrHistogram.Histogram;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Each side that can share a process, against a server on another thread. */
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class MatchTest {
  private static final Duration LIMIT = Duration.ofSeconds(40);
  private static final MessageMemory.Options HOST = new MessageMemory.Options();
  private static final Workload FUTURES = Workload.of(Stack.FUTURES);

  private final LocalPlayer client =
      new LocalPlayer(new Place(false, Pair.ANY_PORT, Map.of(), new SecretFile(), HOST));
  private CompletableFuture<Void> served = CompletableFuture.completedFuture(null);

  static Stream<Workload> workloads() {
    return Stream.of(
            Stream.of(Api.values()).map(api -> Workload.of(Stack.FUTURES, api)),
            Stream.of(
                    Buffers.FRESH,
                    Buffers.SERVICE,
                    Buffers.ARENA,
                    Buffers.BORROWED,
                    Buffers.HANDOVER)
                .map(FUTURES::withBuffers),
            Stream.of(Buffers.REUSED, Buffers.FRESH, Buffers.SERVICE, Buffers.HANDOVER)
                .map(FUTURES.withTouch()::withBuffers),
            Stream.of(
                new Workload(
                    Stack.FUTURES,
                    false,
                    Api.TAG,
                    Buffers.REUSED,
                    3,
                    false,
                    4,
                    4,
                    false,
                    false,
                    0,
                    0),
                new Workload(
                    Stack.FUTURES,
                    false,
                    Api.GET,
                    Buffers.REUSED,
                    5,
                    false,
                    4,
                    4,
                    false,
                    false,
                    0,
                    0),
                new Workload(
                    Stack.FUTURES,
                    false,
                    Api.PUT,
                    Buffers.REUSED,
                    5,
                    true,
                    4,
                    4,
                    false,
                    false,
                    0,
                    0),
                FUTURES.withPosted(1),
                Workload.of(Stack.POLLER).withSpin(false).withPosted(1),
                Workload.of(Stack.POLLER).withSpin(false).withBuffers(Buffers.BORROWED).withTouch(),
                Workload.of(Stack.UNIX_SOCKET).withTouch(),
                FUTURES.withIdle(2, 10),
                Workload.of(Stack.POLLER).withSpin(false),
                Workload.of(Stack.POLLER, Api.AM).withSpin(false),
                Workload.of(Stack.UNIX_SOCKET),
                Workload.of(Stack.TCP_SOCKET)))
        .flatMap(group -> group);
  }

  @AfterEach
  void serverEndsWithItsClient() {
    Waits.await(served);
  }

  @ParameterizedTest
  @MethodSource("workloads")
  void movesSmallAndLargeMessagesBothWays(Workload workload) {
    try (Match match = connect(workload)) {
      for (long size : new long[] {8, 1 << 20}) {
        // This checks the bytes.
        assertThat(match.prepare(size)).containsAnyOf("/memory", "unix", "tcp");
        assertThat(match.run(new Run(Pattern.PING_PONG, 2, 1)).nanosPerMessage()).isPositive();
        long pastTheWindow = size == 8 ? workload.window() + 3 : 2;
        assertThat(match.run(Run.of(Pattern.ONE_WAY, pastTheWindow)).nanosPerMessage())
            .isPositive();
      }
    }
  }

  @Test
  void aSideDoesNothingBeforeItIsConnected() {
    try (client) {
      client.open(FUTURES);
      assertThatThrownBy(client::side).hasMessageContaining("not connected");
    }
  }

  @Test
  void threadsSendExactlyWhatTheServerExpects() {
    try (Match match = connect(FUTURES.withWindow(1))) {
      match.prepare(8);
      // One message too few would hang, and one too many would be left for the next size.
      match.run(Run.of(Pattern.fromThreads(8, false), 21));
      match.run(Run.of(Pattern.fromThreads(50, true), 73));
      match.run(Run.of(Pattern.afterIdle(1_000_000), 3));
      assertThat(match.prepare(16)).contains("/memory");
    }
  }

  @Test
  void recordsTheTimedPingsAndNotTheLeadIn() {
    try (Match match = connect(FUTURES)) {
      match.prepare(8);
      Histogram histogram = new Histogram(3);
      client.recordInto(histogram);
      match.run(new Run(Pattern.PING_PONG, 7, 2));
      assertThat(histogram.getTotalCount()).isEqualTo(7);
    }
  }

  @Test
  void theCheckFailsIfNothingHasArrived() {
    try (Match match = connect(Workload.of(Stack.UNIX_SOCKET))) {
      match.allocate(8);
      assertThatThrownBy(client::check).hasMessageContaining("differs");
    }
  }

  @Test
  void aSilentServerTimesOut() throws IOException {
    try (var silent = new ServerSocket(0, 1, Pair.ANY_PORT.getAddress());
        var player =
            RemotePlayer.at(
                (InetSocketAddress) silent.getLocalSocketAddress(), Duration.ofMillis(50))) {
      assertThatThrownBy(() -> player.open(FUTURES))
          .isInstanceOfSatisfying(
              Failure.class, e -> assertThat(e.status()).isEqualTo(Failure.TIMED_OUT));
    }
  }

  private Match connect(Workload workload) {
    StringWriter out = new StringWriter();
    served = CompletableFuture.runAsync(() -> serve(out), Thread.ofPlatform().daemon()::start);
    Waits.until("the server listens", () -> out.toString().endsWith("\n"));
    var address = Addresses.parse(out.toString().substring(PlayerServer.READY.length()).strip());
    Match match = new Match(client, RemotePlayer.at(address, LIMIT));
    match.connect(workload);
    return match;
  }

  private static void serve(StringWriter out) {
    try {
      new PlayerServer(true, _ -> {}, Map.of(), new SecretFile(), HOST)
          .serveOnce(Pair.ANY_PORT, new PrintWriter(out));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
