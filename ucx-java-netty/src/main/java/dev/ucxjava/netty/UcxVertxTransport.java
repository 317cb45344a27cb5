package dev.ucxjava.netty;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFactory;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.ServerChannel;
import io.netty.channel.socket.DatagramChannel;
import io.netty.channel.socket.SocketProtocolFamily;
import io.netty.channel.socket.nio.NioDatagramChannel;
import io.vertx.core.transport.Transport;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Puts all TCP servers and clients of a Vert.x instance on UCX: {@code
 * Vertx.builder().withTransport(UcxVertxTransport.create()).build()}. DNS and UDP stay as they are.
 */
public final class UcxVertxTransport implements Transport {
  private final Implementation implementation;

  private UcxVertxTransport(IoHandlerFactory factory) {
    this.implementation = new Implementation(factory);
  }

  /**
   * With loops from {@link UcxIoHandler#newFactory()}.
   *
   * @throws IllegalStateException if Netty is older than 4.2
   * @throws dev.ucxjava.UcxUnavailableException if UCX cannot be loaded
   */
  public static UcxVertxTransport create() {
    NettyVersion.require();
    return create(UcxIoHandler.newFactory());
  }

  /** With loops from one of the factories of {@link UcxIoHandler}. */
  public static UcxVertxTransport create(IoHandlerFactory factory) {
    return new UcxVertxTransport(Objects.requireNonNull(factory, "factory"));
  }

  @Override
  public String name() {
    return "ucx";
  }

  /** Always true: where UCX is missing, {@link #create()} throws, lest Vert.x quietly use TCP. */
  @Override
  public boolean available() {
    return true;
  }

  @Override
  public @Nullable Throwable unavailabilityCause() {
    return null;
  }

  @Override
  public io.vertx.core.spi.transport.Transport implementation() {
    return implementation;
  }

  private record Implementation(IoHandlerFactory ioHandlerFactory)
      implements io.vertx.core.spi.transport.Transport {
    @Override
    public ChannelFactory<? extends Channel> channelFactory(boolean domainSocket) {
      refuse(domainSocket);
      return ClientChannels::create;
    }

    @Override
    public ChannelFactory<? extends ServerChannel> serverChannelFactory(boolean domainSocket) {
      refuse(domainSocket);
      return UcxServerSocketChannel::new;
    }

    @Override
    public ChannelFactory<? extends DatagramChannel> datagramChannelFactory() {
      return NioDatagramChannel::new;
    }

    @Override
    @SuppressWarnings("deprecation") // The type that Vert.x passes.
    public DatagramChannel datagramChannel(io.netty.channel.socket.InternetProtocolFamily family) {
      return new NioDatagramChannel(
          switch (family) {
            case IPv4 -> SocketProtocolFamily.INET;
            case IPv6 -> SocketProtocolFamily.INET6;
          });
    }

    private static void refuse(boolean domainSocket) {
      if (domainSocket) {
        throw new IllegalArgumentException(
            "the UCX transport has no domain sockets; use an IP address and port");
      }
    }
  }
}
