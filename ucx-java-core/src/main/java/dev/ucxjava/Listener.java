package dev.ucxjava;

import dev.ucxjava.internal.connect.Acceptor;
import java.net.InetSocketAddress;

/** A socket on which a worker or poller accepts connections. */
public final class Listener implements AutoCloseable {
  private final InetSocketAddress localAddress;
  private final Runnable closer;

  Listener(InetSocketAddress localAddress, Runnable closer) {
    this.localAddress = localAddress;
    this.closer = closer;
  }

  Listener(Acceptor acceptor) {
    this(acceptor.localAddress(), acceptor::close);
  }

  /** The address it is bound to, with the port that was chosen if 0 was asked for. */
  public InetSocketAddress localAddress() {
    return localAddress;
  }

  /** Stops accepting and frees the port; accepted endpoints stay open. For any thread. */
  @Override
  public void close() {
    closer.run();
  }

  @Override
  public String toString() {
    return "Listener[" + localAddress + "]";
  }
}
