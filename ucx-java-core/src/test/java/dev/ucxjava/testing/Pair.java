package dev.ucxjava.testing;

import static dev.ucxjava.testing.Leftovers.isIdle;
import static dev.ucxjava.testing.Waits.await;

import dev.ucxjava.Context;
import dev.ucxjava.Endpoint;
import dev.ucxjava.Listener;
import dev.ucxjava.Wire;
import dev.ucxjava.Worker;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.UnaryOperator;

/** Two connected workers in this process. Closing checks that they leave nothing behind. */
public final class Pair implements AutoCloseable {
  public static final InetSocketAddress ANY_PORT = new InetSocketAddress("127.0.0.1", 0);

  public final Context context;
  public final Worker serverWorker;
  public final Worker clientWorker;
  public final Listener listener;

  /** The client's end of the connection. */
  public final Endpoint client;

  /** The server's end of the connection. */
  public final Endpoint server;

  private final List<Endpoint> allAccepted = new CopyOnWriteArrayList<>();
  private final BlockingQueue<Endpoint> accepted = new LinkedBlockingQueue<>();

  public Pair() {
    this(Route.SHARED_MEMORY, Wire.MANAGED);
  }

  public Pair(Route route, Wire wire) {
    this(route.context(), builder -> builder.wire(wire));
  }

  public Pair(UnaryOperator<Worker.Builder> settings) {
    this(Context.create(), settings);
  }

  /** Takes the context over. */
  public Pair(Context context, UnaryOperator<Worker.Builder> settings) {
    this.context = context;
    serverWorker = settings.apply(context.workerBuilder()).build();
    clientWorker = settings.apply(context.workerBuilder()).build();
    listener = serverWorker.listen(ANY_PORT, this::accept);
    client = await(clientWorker.connect(listener.localAddress()));
    server = nextAccepted();
  }

  /** The server's end of the next connection to {@link #listener}. */
  public Endpoint nextAccepted() {
    Waits.until("a connection is accepted", () -> !accepted.isEmpty());
    return accepted.remove();
  }

  @Override
  public void close() {
    close(Duration.ofSeconds(20));
  }

  /** Closes the endpoints, and checks for that long that all they held comes free. */
  public void close(Duration patience) {
    try (context) {
      client.closeAsync();
      allAccepted.forEach(Endpoint::closeAsync);
      Leftovers.requireNone(patience, serverWorker, clientWorker);
    }
  }

  /** Waits until neither worker has an operation, a request, a message or a pooled byte. */
  public void awaitIdle() {
    Waits.until("both workers are idle", () -> isIdle(serverWorker) && isIdle(clientWorker));
  }

  private void accept(Endpoint endpoint) {
    allAccepted.add(endpoint);
    accepted.add(endpoint);
  }
}
