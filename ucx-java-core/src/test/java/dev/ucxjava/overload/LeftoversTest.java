package dev.ucxjava.overload;

import static dev.ucxjava.testing.Waits.await;
import static java.lang.foreign.MemorySegment.NULL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.ucxjava.Buffer;
import dev.ucxjava.Endpoint;
import dev.ucxjava.Wire;
import dev.ucxjava.Worker;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Route;
import dev.ucxjava.testing.Waits;
import java.lang.foreign.Arena;
import java.lang.ref.WeakReference;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What a service that runs for long must not pile up. */
class LeftoversTest {
  private static final int TAG = 1;

  @ParameterizedTest
  @EnumSource
  void anEndedEndpointThatNobodyClosesFreesItself(Route route) {
    try (var pair = new Pair(route, Wire.MANAGED)) {
      var accepted = new CopyOnWriteArrayList<WeakReference<Endpoint>>();
      var listener =
          pair.serverWorker.listen(
              Pair.ANY_PORT,
              peer -> {
                accepted.add(new WeakReference<>(peer));
                peer.receive(TAG).thenAccept(Buffer::close);
              });
      for (int i = 0; i < 40; i++) {
        try (Endpoint client = await(pair.clientWorker.connect(listener.localAddress()))) {
          client.send(TAG, Bytes.pattern(1000, i));
        }
      }
      // The operations that a worker keeps for reuse remember their last few connections.
      Waits.until(
          "they are collected",
          () -> {
            System.gc();
            return accepted.stream().filter(each -> !each.refersTo(null)).count() < 10;
          });
    }
  }

  @Test
  @Timeout(value = 5, unit = TimeUnit.MINUTES)
  void aConfirmedMessageOutlastsAnyNumberOfLaterConnections() {
    try (var pair = new Pair(Route.SOCKET, Wire.MANAGED)) {
      pair.client.send(TAG, Bytes.of("confirmed"));
      await(pair.client.closeAsync());

      // More than a worker can have at once, each of which ends with a message left too.
      try (Worker client = pair.context.newWorker()) {
        int count = 33_000;
        var listener = pair.serverWorker.listen(Pair.ANY_PORT, _ -> {});
        for (int done = 0; done < count; done += 100) {
          Stream.generate(() -> client.connect(listener.localAddress()))
              .limit(100)
              .map(
                  connecting ->
                      connecting.thenCompose(
                          endpoint ->
                              endpoint.send(TAG + 1, NULL).thenCompose(_ -> endpoint.closeAsync())))
              .toList()
              .forEach(Waits::await);
        }
        for (int i = 0; i < count; i++) {
          await(pair.serverWorker.receive(TAG + 1)).close();
        }
      }

      assertThat(Bytes.textAndClose(await(pair.server.receive(TAG)))).isEqualTo("confirmed");
    }
  }

  @Test
  void aSecondHandleKeepsTheMemoryByItself() {
    try (var pair = new Pair()) {
      var released = new AtomicBoolean();
      for (Buffer first :
          List.of(
              pair.context.allocate(1000),
              pair.context.borrow(Arena.global().allocate(1000), () -> released.set(true)))) {
        try (Buffer second = first.retain()) {
          first.close();
          assertThatIllegalStateException().isThrownBy(first::retain);
          await(pair.client.send(TAG, Bytes.fill(second.segment(), 1)));
          Bytes.checkAndClose(await(pair.server.receive(TAG)), 1000, 1);
          assertThat(released).isFalse();
        }
      }
      assertThat(released).isTrue();
      assertThat(pair.clientWorker.stats().bytesCopied()).isZero();
    }
  }
}
