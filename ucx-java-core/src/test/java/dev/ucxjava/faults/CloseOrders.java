package dev.ucxjava.faults;

import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static java.lang.foreign.MemorySegment.NULL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.ucxjava.Endpoint;
import dev.ucxjava.EndpointClosedException;
import dev.ucxjava.UcxException;
import dev.ucxjava.Wire;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Route;
import dev.ucxjava.testing.Waits;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Closes a context, worker, listener and endpoint in every order with traffic running, each from a
 * callback, a platform thread and a virtual one at once.
 */
final class CloseOrders {
  private static final int CLOSE = 7;

  private CloseOrders() {}

  public static void main(String[] arguments) {
    int order = 0;
    for (; order < 24; order++) {
      closeInOrder(order);
    }
    Waits.until(
        "the library's threads have ended",
        () ->
            Thread.getAllStackTraces().keySet().stream()
                .noneMatch(t -> t.getName().startsWith("ucx-")));
    System.out.println(order + " orders");
  }

  private static void closeInOrder(int order) {
    var pair = new Pair(Route.values()[order / 2 % Route.values().length], Wire.MANAGED);
    List<Runnable> left =
        new ArrayList<>(
            List.of(
                pair.context::close,
                pair.serverWorker::close,
                pair.listener::close,
                pair.server::close));
    List<Runnable> closes = new ArrayList<>();
    for (int digits = order; !left.isEmpty(); digits /= left.size() + 1) {
      closes.add(left.remove(digits % left.size()));
    }
    Runnable closeAll = () -> closes.forEach(Runnable::run);

    Peer.serveEchoes(pair.serverWorker);
    var running = new CompletableFuture<Void>();
    var traffic =
        CompletableFuture.runAsync(() -> echo(pair.client, running), Thread::startVirtualThread);
    var pending = List.of(pair.server.receive(1), pair.serverWorker.receive(1));
    await(running);

    var inCallback = new CompletableFuture<Void>();
    var byCallback = new CompletableFuture<Void>();
    pair.serverWorker.onMessage(
        CLOSE,
        _ -> {
          inCallback.complete(null);
          closeAll.run();
          byCallback.complete(null);
          return null;
        });
    pair.client.sendMessage(CLOSE, NULL, NULL);
    await(inCallback);
    var byVirtualThread = CompletableFuture.runAsync(closeAll, Thread::startVirtualThread);
    closeAll.run();
    await(byCallback);
    await(byVirtualThread);

    assertThat(failureOf(traffic)).isInstanceOfAny(UcxException.class, IllegalStateException.class);
    pending.forEach(
        future -> assertThat(failureOf(future)).isInstanceOf(EndpointClosedException.class));
    assertThatIllegalStateException().isThrownBy(() -> pair.server.send(1, NULL));
    pair.close();
  }

  private static void echo(Endpoint endpoint, CompletableFuture<Void> running) {
    while (true) {
      Peer.echo(endpoint).join().close();
      running.complete(null);
    }
  }
}
