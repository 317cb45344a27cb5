package dev.ucxjava.cli.transfer;

import dev.ucxjava.Context;
import dev.ucxjava.Listener;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** A worker, and the {@link Peer}s that it finds. */
public interface Station extends AutoCloseable {
  static Station open(Context context, CommonOptions options, PythonOptions python) {
    return python.isGiven()
        ? new PythonStation(context, options, python)
        : new DirectStation(context, options);
  }

  /** Passes on each client, or the reason why it could not be served. */
  Listener listen(InetSocketAddress address, Consumer<CompletableFuture<Peer>> onClient);

  /** The worker's own limit ends this wait, with a better message than a command's. */
  Peer connect(InetSocketAddress address);

  @Override
  void close();
}
