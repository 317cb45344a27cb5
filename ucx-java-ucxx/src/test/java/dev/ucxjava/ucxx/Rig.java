package dev.ucxjava.ucxx;

import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.until;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.ucxjava.ConnectFailedException;
import dev.ucxjava.Context;
import dev.ucxjava.Endpoint;
import dev.ucxjava.Listener;
import dev.ucxjava.Wire;
import dev.ucxjava.Worker;
import dev.ucxjava.WorkerStats;
import dev.ucxjava.testing.Leftovers;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Route;
import java.lang.foreign.Arena;
import java.time.Duration;
import java.util.HexFormat;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;

/** The module and a {@link WirePeer}. Closing checks that the module leaves nothing behind. */
final class Rig implements AutoCloseable {
  /** For waits that a test does not expect to run out. */
  static final Duration PATIENT = Duration.ofSeconds(30);

  final Context context;
  final Dialect dialect;
  final PythonWorker worker;
  final Worker theirWorker;
  final BlockingQueue<WirePeer.Message> theirMessages = new LinkedBlockingQueue<>();
  final BlockingQueue<ConnectFailedException> refusals = new LinkedBlockingQueue<>();
  final BlockingQueue<PythonEndpoint> accepted = new LinkedBlockingQueue<>();
  PythonEndpoint java;
  WirePeer python;

  Rig(Route route, Dialect dialect, Duration timeout) {
    this(route.context(), dialect, timeout);
  }

  /** Takes the context over. */
  Rig(Context context, Dialect dialect, Duration timeout) {
    this.dialect = dialect;
    this.context = context;
    worker = PythonWorker.create(context, dialect, timeout, builder -> builder);
    theirWorker = context.workerBuilder().wire(Wire.PLAIN).build();
    theirWorker.onMessage(
        0,
        message -> {
          String header = HexFormat.of().formatHex(message.header().toArray(JAVA_BYTE));
          return message
              .receive(Arena.ofAuto())
              .thenAccept(
                  body -> theirMessages.add(new WirePeer.Message(header, body.toArray(JAVA_BYTE))));
        });
  }

  /** Connected, with the module as the listener. */
  static Rig connected(Dialect dialect) {
    return new Rig(Route.SHARED_MEMORY, dialect, PATIENT).accept();
  }

  static <T> T next(BlockingQueue<T> queue) {
    until("something has come", () -> !queue.isEmpty());
    return queue.remove();
  }

  Rig accept() {
    dial();
    python.hear(dialect);
    python.announce(dialect);
    java = next(accepted);
    return this;
  }

  Rig connect() {
    CompletableFuture<PythonEndpoint> connecting = answer();
    python.announce(dialect);
    python.hear(dialect);
    java = await(connecting);
    return this;
  }

  /** The peer connects to the module, and has said nothing yet. */
  void dial() {
    Listener listener = worker.listen(Pair.ANY_PORT, _ -> true, accepted::add, refusals::add);
    python = new WirePeer(await(theirWorker.connect(listener.localAddress())));
  }

  /** The module connects to the peer, which has said nothing yet. */
  CompletableFuture<PythonEndpoint> answer() {
    BlockingQueue<Endpoint> clients = new LinkedBlockingQueue<>();
    Listener listener = theirWorker.listen(Pair.ANY_PORT, clients::add);
    CompletableFuture<PythonEndpoint> connecting = worker.connect(listener.localAddress());
    python = new WirePeer(next(clients));
    return connecting;
  }

  @Override
  public void close() {
    try (context;
        worker) {
      if (java != null) {
        java.abort();
      }
      theirWorker.close();
      until("the module holds nothing", () -> isEmpty(worker.worker().stats()));
      Leftovers.requireNoneLost(worker.worker());
    }
  }

  private static boolean isEmpty(WorkerStats stats) {
    return stats.endpoints() + stats.pendingOperations() + stats.heldMessages() == 0
        && stats.pooledBytesInUse() == 0;
  }
}
