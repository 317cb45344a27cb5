package dev.ucxjava;

import dev.ucxjava.internal.connect.PendingClient;
import dev.ucxjava.internal.engine.ContextCore;
import java.net.InetSocketAddress;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Workers that share connections out among themselves, and so among cores: each new connection goes
 * to the one that has the fewest, and stays there. All methods are for any thread.
 */
public final class WorkerGroup implements AutoCloseable {
  private final List<Worker> workers;

  /** Held from choosing a worker until it counts the connection. Taken before any worker's lock. */
  private final Object choosing = new Object();

  WorkerGroup(List<Worker> workers) {
    this.workers = List.copyOf(workers);
  }

  /** The workers, on each of which handlers and regions are to be set up. */
  public List<Worker> workers() {
    return workers;
  }

  /**
   * As {@link Worker#listen(InetSocketAddress, Consumer)}, on one port for the whole group. {@code
   * onAccept} runs on the chosen worker's progress thread, so several may run at once.
   */
  public Listener listen(InetSocketAddress address, Consumer<Endpoint> onAccept) {
    return listenOnFirst(address, null, onAccept);
  }

  /** As {@link Worker#listen(InetSocketAddress, Predicate, Consumer)}, for the whole group. */
  public Listener listen(
      InetSocketAddress address, Predicate<InetSocketAddress> admits, Consumer<Endpoint> onAccept) {
    return listenOnFirst(address, Objects.requireNonNull(admits, "admits"), onAccept);
  }

  /** As {@link Worker#connect(InetSocketAddress)}. */
  public CompletableFuture<Endpoint> connect(InetSocketAddress address) {
    synchronized (choosing) {
      return leastBusy().connect(address);
    }
  }

  /** As {@link Worker#close()}, for all workers side by side. */
  @Override
  public void close() {
    ContextCore.close(workers.stream().map(worker -> worker.core).toList());
  }

  private Listener listenOnFirst(
      InetSocketAddress address,
      @Nullable Predicate<InetSocketAddress> admits,
      Consumer<Endpoint> onAccept) {
    Objects.requireNonNull(onAccept, "onAccept");
    return new Listener(
        workers
            .getFirst()
            .opener
            .listenForOthers(address, admits, client -> accept(client, onAccept)));
  }

  private void accept(PendingClient client, Consumer<Endpoint> onAccept) {
    synchronized (choosing) {
      leastBusy().opener.accept(client, onAccept);
    }
  }

  private Worker leastBusy() {
    return Collections.min(workers, Comparator.comparingInt(worker -> worker.core.load()));
  }
}
