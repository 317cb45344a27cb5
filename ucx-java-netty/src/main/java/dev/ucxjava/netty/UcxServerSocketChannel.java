package dev.ucxjava.netty;

import dev.ucxjava.ConnectFailedException;
import dev.ucxjava.ConnectionRequest;
import dev.ucxjava.Listener;
import dev.ucxjava.UcxException;
import io.netty.channel.AbstractServerChannel;
import io.netty.channel.ChannelPromise;
import io.netty.channel.EventLoop;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.ServerSocketChannelConfig;
import io.netty.util.internal.logging.InternalLogger;
import io.netty.util.internal.logging.InternalLoggerFactory;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.channels.AlreadyBoundException;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.LinkedBlockingQueue;
import org.jspecify.annotations.Nullable;

/**
 * Accepts {@link UcxSocketChannel}s, for event loops from {@link UcxIoHandler}. A child's
 * connection is made on the worker of the loop that the child is registered with.
 *
 * <p>A client that comes while the server is not reading is connected at once, as in a socket's
 * backlog. That ties its connection to the server's loop, and a child on another loop then pays a
 * hand-over between the two for each message.
 */
public final class UcxServerSocketChannel extends AbstractServerChannel
    implements ServerSocketChannel {
  private static final InternalLogger log =
      InternalLoggerFactory.getInstance(UcxServerSocketChannel.class);

  private final UcxServerSocketChannelConfig config = new UcxServerSocketChannelConfig(this);
  private final Queue<UcxSocketChannel> backlog = new LinkedBlockingQueue<>();
  private volatile @Nullable ChannelHandle handle;
  private volatile @Nullable Listener listener;
  private volatile boolean readPending;
  private volatile boolean closed;

  /**
   * A channel that is not bound.
   *
   * @throws IllegalStateException if Netty is older than 4.2
   */
  public UcxServerSocketChannel() {
    NettyVersion.require();
    super();
  }

  @Override
  public ServerSocketChannelConfig config() {
    return config;
  }

  @Override
  public @Nullable InetSocketAddress localAddress() {
    return (InetSocketAddress) super.localAddress();
  }

  @Override
  public @Nullable InetSocketAddress remoteAddress() {
    return null;
  }

  @Override
  public boolean isOpen() {
    return !closed;
  }

  @Override
  public boolean isActive() {
    return !closed && listener != null;
  }

  @Override
  protected boolean isCompatible(EventLoop loop) {
    return ChannelHandle.suits(loop);
  }

  @Override
  protected @Nullable SocketAddress localAddress0() {
    Listener bound = listener;
    return bound == null ? null : bound.localAddress();
  }

  @Override
  @SuppressWarnings("FutureReturnValueIgnored")
  protected void doRegister(ChannelPromise promise) {
    handle = ChannelHandle.register(this, this::passOnBacklog);
    askForTurn();
    promise.setSuccess();
  }

  @Override
  protected void doDeregister() {
    ChannelHandle registered = handle;
    handle = null;
    if (registered != null) {
      registered.cancel();
    }
  }

  @Override
  protected void doBind(SocketAddress address) throws IOException {
    if (listener != null) {
      throw new AlreadyBoundException();
    }
    Links links = Objects.requireNonNull(handle, "the channel is not registered").links();
    EventLoop home = eventLoop();
    try {
      listener =
          links.listen(
              IoFailures.requireResolved(address), request -> requested(request, links, home));
    } catch (UcxException e) {
      throw IoFailures.ofBind(e);
    }
  }

  @Override
  protected void doBeginRead() {
    readPending = true;
    if (!backlog.isEmpty()) {
      askForTurn();
    }
  }

  @Override
  protected void doClose() {
    closed = true;
    Listener bound = listener;
    if (bound != null) {
      bound.close();
    }
    dropBacklog();
  }

  void autoReadCleared() {
    readPending = false;
  }

  /** Runs on the loop that bound the listener, which the channel may have left since. */
  private void requested(ConnectionRequest request, Links links, EventLoop home) {
    if (wantsClient() && backlog.isEmpty() && handle != null && eventLoop().inEventLoop()) {
      passOn(newChild(request, null));
    } else if (closed || backlog.size() >= config.getBacklog()) {
      request.reject();
    } else {
      try {
        backlog.add(newChild(request, links.accept(home, request)));
      } catch (ConnectFailedException e) {
        log.debug("A client was lost before it was accepted", e);
      }
      askForTurn();
      if (closed) {
        dropBacklog();
      }
    }
  }

  private UcxSocketChannel newChild(ConnectionRequest request, @Nullable Conduit conduit) {
    UcxSocketChannel child = new UcxSocketChannel(this, request, conduit);
    child.config().setReceiveBufferSize(config.getReceiveBufferSize());
    return child;
  }

  private boolean wantsClient() {
    return !closed && (readPending || config.isAutoRead());
  }

  private void passOnBacklog() {
    UcxSocketChannel child = wantsClient() ? backlog.poll() : null;
    if (child != null) {
      askForTurn();
      passOn(child);
    }
  }

  private void passOn(UcxSocketChannel child) {
    readPending = false;
    pipeline().fireChannelRead(child);
    pipeline().fireChannelReadComplete();
  }

  private void dropBacklog() {
    for (UcxSocketChannel child = backlog.poll(); child != null; child = backlog.poll()) {
      child.config().setSoLinger(0);
      child.unsafe().closeForcibly();
    }
  }

  private void askForTurn() {
    ChannelHandle registered = handle;
    if (registered != null) {
      registered.askForTurn();
    }
  }
}
