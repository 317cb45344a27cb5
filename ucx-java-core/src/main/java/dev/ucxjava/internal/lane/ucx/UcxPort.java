package dev.ucxjava.internal.lane.ucx;

import dev.ucxjava.internal.lane.Port;
import dev.ucxjava.internal.ucx.UcpConnectionRequest;
import dev.ucxjava.internal.ucx.UcpListener;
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

  private final UcpListener listener;
  private final InetSocketAddress localAddress;
  private final AddressFamily family;
  private final Consumer<Client> onClient;

  UcxPort(UcpListener listener, AddressFamily family, Consumer<Client> onClient) {
    this.listener = listener;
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
  }

  /** Called from inside UCX. */
  void requested(UcpConnectionRequest request) {
    onClient.accept(new Request(listener, request, family));
  }
}
