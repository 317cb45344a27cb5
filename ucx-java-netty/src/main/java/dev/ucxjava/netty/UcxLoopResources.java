package dev.ucxjava.netty;

import io.netty.channel.Channel;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.socket.DatagramChannel;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.nio.NioDatagramChannel;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.netty.util.concurrent.FastThreadLocalThread;
import io.netty.util.concurrent.Future;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.NonBlocking;
import reactor.netty.FutureMono;
import reactor.netty.resources.LoopResources;

/**
 * Puts Reactor Netty's servers and clients on UCX: {@code runOn(UcxLoopResources.create())}. One
 * instance serves any number of both. Its threads are daemons, so wait for {@link #disposeLater()}
 * before the process exits.
 */
public final class UcxLoopResources implements LoopResources {
  private final EventLoopGroup loops;
  private final EventLoopGroup colocated;

  private UcxLoopResources(EventLoopGroup loops) {
    this.loops = loops;
    this.colocated = LoopResources.colocate(loops);
  }

  /**
   * As many loops as Reactor Netty has by default, from {@link UcxIoHandler#newFactory()}.
   *
   * @throws IllegalStateException if Netty is older than 4.2
   * @throws dev.ucxjava.UcxUnavailableException if UCX cannot be loaded
   */
  public static UcxLoopResources create() {
    NettyVersion.require();
    return create(DEFAULT_IO_WORKER_COUNT, UcxIoHandler.newFactory());
  }

  /** That many loops, from one of the factories of {@link UcxIoHandler}. */
  public static UcxLoopResources create(int loops, IoHandlerFactory factory) {
    Objects.requireNonNull(factory, "factory");
    if (loops < 1) {
      throw new IllegalArgumentException("loops must be positive, but is " + loops);
    }
    return new UcxLoopResources(new MultiThreadIoEventLoopGroup(loops, new LoopThreads(), factory));
  }

  @Override
  public EventLoopGroup onServer(boolean useNative) {
    return loops;
  }

  /** A client that is used from one of the loops stays on it. */
  @Override
  public EventLoopGroup onClient(boolean useNative) {
    return colocated;
  }

  @Override
  public <C extends Channel> C onChannel(Class<C> type, EventLoopGroup group) {
    if (type == SocketChannel.class) {
      return type.cast(ClientChannels.create());
    } else if (type == ServerSocketChannel.class) {
      return type.cast(new UcxServerSocketChannel());
    } else if (type == DatagramChannel.class) {
      return type.cast(new NioDatagramChannel());
    }
    throw unsupported(type);
  }

  @Override
  public <C extends Channel> Class<? extends C> onChannelClass(
      Class<C> type, EventLoopGroup group) {
    if (type == SocketChannel.class) {
      return UcxSocketChannel.class.asSubclass(type);
    } else if (type == ServerSocketChannel.class) {
      return UcxServerSocketChannel.class.asSubclass(type);
    } else if (type == DatagramChannel.class) {
      return NioDatagramChannel.class.asSubclass(type);
    }
    throw unsupported(type);
  }

  @Override
  public boolean daemon() {
    return true;
  }

  @Override
  public Mono<Void> disposeLater(Duration quietPeriod, Duration timeout) {
    return Mono.defer(
        () -> {
          @SuppressWarnings("unchecked") // It ends with no value.
          var ended =
              (Future<Void>)
                  colocated.shutdownGracefully(
                      quietPeriod.toMillis(), timeout.toMillis(), TimeUnit.MILLISECONDS);
          return FutureMono.from(ended);
        });
  }

  /** Begins what {@link #disposeLater()} does, and does not wait for it. */
  @Override
  public void dispose() {
    LoopResources.super.dispose();
  }

  @Override
  public boolean isDisposed() {
    return loops.isShuttingDown();
  }

  private static IllegalArgumentException unsupported(Class<?> type) {
    return new IllegalArgumentException(
        "UCX event loops have no " + type.getSimpleName() + "; use an IP address and port");
  }

  private static final class LoopThreads extends DefaultThreadFactory {
    LoopThreads() {
      super("reactor-ucx", true);
    }

    @Override
    protected Thread newThread(Runnable task, String name) {
      return new LoopThread(task, name);
    }
  }

  /** Reactor refuses to block on it, as on its own loops. */
  private static final class LoopThread extends FastThreadLocalThread implements NonBlocking {
    LoopThread(Runnable task, String name) {
      super(task, name);
    }
  }
}
