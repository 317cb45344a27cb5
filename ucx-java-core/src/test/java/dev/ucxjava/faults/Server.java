package dev.ucxjava.faults;

import static dev.ucxjava.testing.Waits.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.Context;
import dev.ucxjava.Endpoint;
import dev.ucxjava.Listener;
import dev.ucxjava.Worker;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Route;
import dev.ucxjava.testing.Waits;
import java.net.InetSocketAddress;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.UnaryOperator;

/** A listening worker in the test's process. Closing checks that it leaves nothing behind. */
final class Server implements AutoCloseable {
  final Context context;
  final Worker worker;
  private final Listener listener;
  private final BlockingQueue<Endpoint> accepted = new LinkedBlockingQueue<>();

  Server(Route route) {
    this(route, UnaryOperator.identity());
  }

  Server(Route route, UnaryOperator<Worker.Builder> settings) {
    context = route.context();
    worker = settings.apply(context.workerBuilder().peerTimeout(Peer.NEVER)).build();
    listener = worker.listen(Pair.ANY_PORT, accepted::add);
    Peer.serveEchoes(worker);
  }

  InetSocketAddress address() {
    return listener.localAddress();
  }

  Endpoint nextAccepted() {
    Waits.until("a connection is accepted", () -> !accepted.isEmpty());
    return accepted.remove();
  }

  /** Connects another worker of this process, and returns that worker's end. */
  Endpoint connectBystander() {
    Endpoint endpoint = await(context.newWorker().connect(address()));
    nextAccepted();
    return endpoint;
  }

  @Override
  public void close() {
    context.close();
    assertThat(worker.stats())
        .extracting("endpoints", "pendingOperations", "requestsInFlight", "heldMessages")
        .containsOnly(0);
  }
}
