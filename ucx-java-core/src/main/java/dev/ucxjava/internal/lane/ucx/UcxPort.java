package dev.ucxjava.internal.lane.ucx;

import dev.ucxjava.internal.lane.Port;
import dev.ucxjava.internal.os.Descriptors;
import dev.ucxjava.internal.os.SocketAddresses;
import dev.ucxjava.internal.ucx.UcpConnectionRequest;
import dev.ucxjava.internal.ucx.UcpListener;
import dev.ucxjava.internal.ucx.UcpWorker;
import java.net.InetSocketAddress;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A UCP listener. */
final class UcxPort implements Port {
  /** A client of this listener's. */
  record Request(UcpListener listener, UcpConnectionRequest request, AddressFamily family)
      implements Client {
    @Override
    public @Nullable InetSocketAddress address() {
      InetSocketAddress address = request.clientAddress();
      return address != null && family.includes(address) ? address : null;
    }

    @Override
    public void reject() {
      listener.reject(request);
    }
  }

  /** UCX's own thread accepts each client's socket, before we can turn it away. */
  private static final int UNSEEN_CLIENTS = 48;

  private final UcpListener listener;
  private final Descriptors.Promise sockets;
  private final InetSocketAddress localAddress;
  private final AddressFamily family;
  private final Consumer<Client> onClient;

  /** Binds the address; the worker reports its clients under {@code number}. */
  UcxPort(
      UcpWorker worker,
      InetSocketAddress address,
      int number,
      AddressFamily family,
      Consumer<Client> onClient) {
    this.sockets =
        Descriptors.promise("listening on " + SocketAddresses.format(address), UNSEEN_CLIENTS);
    try {
      this.listener = UcpListener.bind(worker, address, number);
    } catch (RuntimeException e) {
      sockets.release();
      throw e;
    }
    this.localAddress = listener.localAddress();
    this.family = family;
    this.onClient = onClient;
  }

  @Override
  public InetSocketAddress localAddress() {
    return localAddress;
  }

  @Override
  public void quiesce() {
    listener.quiesce();
  }

  @Override
  public void close() {
    listener.close();
    sockets.release();
  }

  /** Called from inside UCX. */
  void requested(UcpConnectionRequest request) {
    onClient.accept(new Request(listener, request, family));
  }
}
