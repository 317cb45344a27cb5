package dev.ucxjava.netty;

import dev.ucxjava.ConnectionRequest;
import dev.ucxjava.Transport;
import dev.ucxjava.UcxException;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.AbstractChannel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelMetadata;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.ChannelPromise;
import io.netty.channel.EventLoop;
import io.netty.channel.FileRegion;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.SocketChannelConfig;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.channels.AlreadyBoundException;
import java.nio.channels.AlreadyConnectedException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ConnectionPendingException;
import java.nio.channels.NotYetConnectedException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A byte stream over UCX to a {@link UcxServerSocketChannel}, for event loops from {@link
 * UcxIoHandler}. Threads and buffers follow Netty's rules, and failures are a socket's: an {@link
 * IOException}, with the {@link UcxException} as its cause.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Netty's promises return themselves.
public final class UcxSocketChannel extends AbstractChannel implements SocketChannel {
  private static final ChannelMetadata METADATA = new ChannelMetadata(false, 16);

  private enum State {
    UNCONNECTED,
    CONNECTING,
    /** A server has made it, and its registration ends when the connection has opened. */
    ACCEPTING,
    ACTIVE,
    CLOSED
  }

  private final UcxSocketChannelConfig config = new UcxSocketChannelConfig(this);
  private final ChannelReader reader = new ChannelReader(this);
  private @Nullable ConnectionRequest request;
  private @Nullable ChannelWriter writer;

  /** The connect or registration that waits for the connection to open. */
  private @Nullable ChannelPromise opening;

  private volatile State state = State.UNCONNECTED;
  private volatile @Nullable ChannelHandle handle;
  private volatile @Nullable Conduit conduit;
  private volatile @Nullable InetSocketAddress local;
  private volatile @Nullable InetSocketAddress remote;
  private volatile boolean outputShutDown;

  /**
   * A channel that is not connected.
   *
   * @throws IllegalStateException if Netty is older than 4.2
   */
  public UcxSocketChannel() {
    NettyVersion.require();
    super(null);
  }

  /**
   * A server's child. Without a conduit, the loop that it is registered with accepts the client.
   */
  UcxSocketChannel(
      UcxServerSocketChannel parent, ConnectionRequest request, @Nullable Conduit conduit) {
    super(parent);
    this.state = State.ACCEPTING;
    this.request = request;
    this.conduit = conduit;
    this.remote = request.remoteAddress();
  }

  /** The transports that the connection had when it opened; before that, none. */
  public List<Transport> transports() {
    Conduit present = conduit;
    return present == null ? List.of() : present.transports();
  }

  @Override
  public SocketChannelConfig config() {
    return config;
  }

  @Override
  public ChannelMetadata metadata() {
    return METADATA;
  }

  @Override
  public @Nullable ServerSocketChannel parent() {
    return (ServerSocketChannel) super.parent();
  }

  @Override
  public @Nullable InetSocketAddress localAddress() {
    return local;
  }

  @Override
  public @Nullable InetSocketAddress remoteAddress() {
    return remote;
  }

  @Override
  public boolean isOpen() {
    return state != State.CLOSED;
  }

  @Override
  public boolean isActive() {
    return state == State.ACTIVE;
  }

  @Override
  public boolean isInputShutdown() {
    return reader.isShutDown() || !isActive();
  }

  @Override
  public boolean isOutputShutdown() {
    return outputShutDown || !isActive();
  }

  @Override
  public boolean isShutdown() {
    return isInputShutdown() && isOutputShutdown();
  }

  @Override
  public ChannelFuture shutdownInput() {
    return shutdownInput(newPromise());
  }

  @Override
  public ChannelFuture shutdownInput(ChannelPromise promise) {
    return whileActive(
        promise,
        () -> {
          reader.shutDown();
          promise.trySuccess();
        });
  }

  @Override
  public ChannelFuture shutdownOutput() {
    return shutdownOutput(newPromise());
  }

  @Override
  public ChannelFuture shutdownOutput(ChannelPromise promise) {
    return whileActive(promise, () -> ((UcxUnsafe) unsafe()).shutdownOutput(promise));
  }

  @Override
  public ChannelFuture shutdown() {
    return shutdown(newPromise());
  }

  @Override
  public ChannelFuture shutdown(ChannelPromise promise) {
    return whileActive(
        promise,
        () -> {
          if (!outputShutDown) {
            shutdownOutput();
          }
          reader.shutDown();
          promise.trySuccess();
        });
  }

  @Override
  protected AbstractUnsafe newUnsafe() {
    return new UcxUnsafe();
  }

  @Override
  protected boolean isCompatible(EventLoop loop) {
    return ChannelHandle.suits(loop);
  }

  @Override
  protected @Nullable SocketAddress localAddress0() {
    return local;
  }

  @Override
  protected @Nullable SocketAddress remoteAddress0() {
    return remote;
  }

  @Override
  protected void doRegister(ChannelPromise promise) {
    ChannelHandle registered = ChannelHandle.register(this, this::takeTurn);
    handle = registered;
    registered.askForTurn();
    if (state != State.ACCEPTING) {
      promise.setSuccess();
      return;
    }
    opening = promise;
    try {
      Conduit accepted = conduit;
      use(
          accepted != null
              ? accepted
              : registered.links().accept(eventLoop(), Objects.requireNonNull(request)));
    } catch (RuntimeException e) {
      failOpening(e instanceof UcxException ucx ? IoFailures.ofConnection(ucx) : e);
    }
  }

  @Override
  protected void doDeregister() {
    ChannelHandle registered = handle;
    handle = null;
    if (registered != null) {
      registered.cancel();
    }
  }

  /** The socket is bound as it connects, so an address that is taken fails only the connect. */
  @Override
  protected void doBind(SocketAddress address) {
    if (local != null || state != State.UNCONNECTED) {
      throw new AlreadyBoundException();
    }
    local = IoFailures.requireResolved(address);
  }

  @Override
  protected void doDisconnect() {
    doClose();
  }

  @Override
  protected void doClose() {
    State was = state;
    if (was == State.CLOSED) {
      return;
    }
    state = State.CLOSED;
    reader.close();
    Conduit present = conduit;
    if (present != null) {
      present.close(config.lingerTime());
    } else if (request != null) {
      request.reject();
    }
    if (was == State.ACCEPTING) {
      // Netty deregisters only a channel whose registration has succeeded.
      doDeregister();
    }
    if (opening != null) {
      opening.tryFailure(new ClosedChannelException());
    }
  }

  @Override
  protected void doShutdownOutput() {
    outputShutDown = true;
    Objects.requireNonNull(conduit).send(Unpooled.EMPTY_BUFFER, false);
  }

  @Override
  protected void doBeginRead() {
    reader.beginRead();
  }

  @Override
  protected Object filterOutboundMessage(Object message) {
    if (message instanceof ByteBuf || message instanceof FileRegion) {
      return message;
    }
    throw new UnsupportedOperationException(
        "unsupported message type: "
            + message.getClass().getName()
            + " (expected: ByteBuf, FileRegion)");
  }

  @Override
  protected void doWrite(ChannelOutboundBuffer writes) throws Exception {
    if (Objects.requireNonNull(writer).write(writes)) {
      askForTurn();
    }
    IOException failure = Objects.requireNonNull(conduit).outflow.failure();
    if (failure == null || writes.isEmpty()) {
      return;
    }
    if (!config.isAutoClose()) {
      throw failure;
    }
    // Closing at once, as Netty would on an exception, loses what the peer wrote before it left.
    reader.drainAndClose();
    for (int count = writes.size(); count > 0; count--) {
      writes.remove(failure);
    }
  }

  void askForTurn() {
    ChannelHandle registered = handle;
    if (registered != null) {
      registered.askForTurn();
    }
  }

  void closeNow() {
    unsafe().close(unsafe().voidPromise());
  }

  void autoReadCleared() {
    if (!isRegistered() || eventLoop().inEventLoop()) {
      reader.stopReading();
    } else {
      eventLoop().execute(reader::stopReading);
    }
  }

  private void use(Conduit next) {
    conduit = next;
    next.attach(config, this::askForTurn);
  }

  private void takeTurn() {
    Conduit present = conduit;
    if (present != null && (state == State.CONNECTING || state == State.ACCEPTING)) {
      // In this order, since a connection may open and end between the two looks.
      Inflow.End end = present.inflow.end();
      if (present.hasOpened()) {
        activate(present);
      } else if (end != null) {
        failOpening(Objects.requireNonNullElseGet(end.failure(), IoFailures::peerGone));
      }
    }
    if (state == State.ACTIVE) {
      ((UcxUnsafe) unsafe()).resumeFlush();
      reader.read();
    }
  }

  private void activate(Conduit opened) {
    boolean dialled = state == State.CONNECTING;
    ChannelPromise promise = Objects.requireNonNull(opening);
    opening = null;
    local = opened.localAddress();
    writer = new ChannelWriter(config, opened);
    reader.start(opened);
    state = State.ACTIVE;
    boolean wanted = promise.trySuccess() || promise.isVoid();
    if (dialled) {
      pipeline().fireChannelActive();
    }
    if (!wanted) {
      closeNow();
    }
  }

  private void failOpening(Throwable cause) {
    ChannelPromise promise = Objects.requireNonNull(opening);
    opening = null;
    promise.tryFailure(cause);
    closeNow();
  }

  private ChannelFuture whileActive(ChannelPromise promise, Runnable action) {
    if (!eventLoop().inEventLoop()) {
      eventLoop().execute(() -> whileActive(promise, action));
    } else if (isActive()) {
      action.run();
    } else {
      promise.tryFailure(isOpen() ? new NotYetConnectedException() : new ClosedChannelException());
    }
    return promise;
  }

  private void dial(SocketAddress to, @Nullable SocketAddress from) {
    InetSocketAddress target = IoFailures.requireResolved(to);
    if (target.getAddress().isAnyLocalAddress()) {
      target = new InetSocketAddress(InetAddress.getLoopbackAddress(), target.getPort());
    }
    if (from != null) {
      doBind(from);
    }
    int millis = config.getConnectTimeoutMillis();
    Duration timeout = millis > 0 ? Duration.ofMillis(millis) : ChronoUnit.FOREVER.getDuration();
    Links links = Objects.requireNonNull(handle, "the channel is not registered").links();
    remote = target;
    state = State.CONNECTING;
    use(links.connect(eventLoop(), target, local, timeout));
  }

  private final class UcxUnsafe extends AbstractUnsafe {
    @Override
    public void connect(SocketAddress to, @Nullable SocketAddress from, ChannelPromise promise) {
      if (promise.isDone() || !ensureOpen(promise)) {
        return;
      }
      if (state != State.UNCONNECTED) {
        promise.tryFailure(
            isActive() ? new AlreadyConnectedException() : new ConnectionPendingException());
        return;
      }
      opening = promise;
      try {
        dial(to, from);
      } catch (RuntimeException e) {
        failOpening(e instanceof UcxException ucx ? IoFailures.ofConnection(ucx) : e);
        return;
      }
      if (!promise.isVoid()) {
        promise.addListener(
            connect -> {
              if (connect.isCancelled()) {
                closeNow();
              }
            });
      }
    }

    void resumeFlush() {
      flush0();
    }
  }
}
