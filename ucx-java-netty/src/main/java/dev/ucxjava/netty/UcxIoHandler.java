package dev.ucxjava.netty;

import dev.ucxjava.Context;
import dev.ucxjava.Wire;
import dev.ucxjava.Worker;
import io.netty.channel.ChannelException;
import io.netty.channel.IoHandle;
import io.netty.channel.IoHandler;
import io.netty.channel.IoHandlerContext;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.IoRegistration;
import io.netty.channel.nio.NioIoHandle;
import io.netty.util.concurrent.ThreadAwareExecutor;
import io.netty.util.internal.logging.InternalLogger;
import io.netty.util.internal.logging.InternalLoggerFactory;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Drives a UCX worker from a Netty event loop, with no thread of its own. After activity the loop
 * spins briefly, and then sleeps until UCX or a task wakes it.
 *
 * <p>The loop also serves Netty's NIO channels, such as a DNS resolver's. The first of them starts
 * a thread that waits for their sockets.
 */
public final class UcxIoHandler implements IoHandler {
  private static final InternalLogger log = InternalLoggerFactory.getInstance(UcxIoHandler.class);

  private static final Duration SPIN_TIME = Duration.ofNanos(100_000);
  private static final long RECEIVE_WINDOW = 8 << 20;

  /** An answer from this host comes sooner, unless its sender is waiting for our core. */
  private static final long YIELD_AFTER_NANOS = 5_000;

  private static @Nullable Context sharedContext;

  final Links links;

  private final ThreadAwareExecutor executor;
  private final long spinNanos;
  private final Set<ChannelHandle> handles = new HashSet<>();
  private final ArrayDeque<ChannelHandle> due = new ArrayDeque<>();
  private @Nullable NioChannels nioChannels;
  private boolean wasBusy;
  private volatile boolean woken;

  private UcxIoHandler(ThreadAwareExecutor executor, Links links, long spinNanos) {
    this.executor = executor;
    this.links = links;
    this.spinNanos = spinNanos;
  }

  /**
   * Event loops on a context that has the library's defaults and lasts as long as the process.
   *
   * @throws dev.ucxjava.UcxUnavailableException if UCX cannot be loaded
   */
  public static synchronized IoHandlerFactory newFactory() {
    if (sharedContext == null) {
      sharedContext = Context.create();
    }
    return newFactory(sharedContext);
  }

  /**
   * Event loops on the caller's context, which is to be closed after they have terminated. A
   * server's parent and child loops must share one.
   */
  public static IoHandlerFactory newFactory(Context context) {
    return newFactory(context, SPIN_TIME, _ -> {});
  }

  /**
   * As {@link #newFactory(Context)}, with settings.
   *
   * @param spinTime how long a loop spins after activity before it sleeps; otherwise 100 µs
   * @param settings sets up each loop's worker, on that loop; the wire is always the managed one
   */
  public static IoHandlerFactory newFactory(
      Context context, Duration spinTime, Consumer<Worker.Builder> settings) {
    NettyVersion.require();
    Objects.requireNonNull(context, "context");
    Objects.requireNonNull(settings, "settings");
    if (spinTime.isNegative()) {
      throw new IllegalArgumentException("spinTime must not be negative, but is " + spinTime);
    }
    long spinNanos = TimeUnit.NANOSECONDS.convert(spinTime);
    Consumer<Worker.Builder> defaults = builder -> builder.receiveWindow(RECEIVE_WINDOW);
    Consumer<Worker.Builder> all =
        defaults.andThen(settings).andThen(builder -> builder.wire(Wire.MANAGED));
    return executor -> new UcxIoHandler(executor, new Links(context, all), spinNanos);
  }

  @Override
  public int run(IoHandlerContext context) {
    int events;
    try {
      events = links.poll();
      if (events == 0 && due.isEmpty() && context.canBlock()) {
        events = awaitEvents(context.delayNanos(System.nanoTime()));
      }
    } catch (RuntimeException e) {
      log.warn("The event loop's UCX worker has failed, and its channels with it", e);
      links.close("its UCX worker failed: " + e.getMessage());
      handles.stream().filter(ChannelHandle::listens).toList().forEach(ChannelHandle::close);
      events = 0;
    }
    wasBusy |= events > 0;
    return events + serveDueChannels();
  }

  @Override
  public IoRegistration register(IoHandle handle) {
    if (handle instanceof NioIoHandle nio) {
      return registerNio(nio);
    }
    if (!(handle instanceof ChannelHandle channel)) {
      throw new IllegalArgumentException("a UCX event loop cannot serve " + handle);
    }
    handles.add(channel);
    return channel.registeredWith(this);
  }

  @Override
  public void wakeup() {
    if (!executor.isExecutorThread(Thread.currentThread())) {
      woken = true;
      links.wakeUp();
    }
  }

  @Override
  public boolean isCompatible(Class<? extends IoHandle> handleType) {
    return ChannelHandle.class.equals(handleType) || NioIoHandle.class.isAssignableFrom(handleType);
  }

  @Override
  public void prepareToDestroy() {
    List.copyOf(handles).forEach(ChannelHandle::close);
    if (nioChannels != null) {
      nioChannels.closeChannels();
    }
  }

  @Override
  public void destroy() {
    if (nioChannels != null) {
      nioChannels.close();
    }
    links.close("the event loop that carried it has shut down");
  }

  void serveSoon(ChannelHandle handle) {
    due.add(handle);
  }

  void forget(ChannelHandle handle) {
    handles.remove(handle);
  }

  private IoRegistration registerNio(NioIoHandle handle) {
    try {
      if (nioChannels == null) {
        nioChannels = NioChannels.start(executor);
      }
      return nioChannels.register(handle);
    } catch (IOException e) {
      throw new ChannelException("a NIO channel could not be registered", e);
    }
  }

  private int awaitEvents(long limit) {
    long start = System.nanoTime();
    long spin = wasBusy ? Math.min(spinNanos, limit) : 0;
    wasBusy = false;
    int events = 0;
    long waited = 0;
    for (; events == 0 && !woken && waited < spin; waited = System.nanoTime() - start) {
      if (waited < YIELD_AFTER_NANOS) {
        Thread.onSpinWait();
      } else {
        Thread.yield();
      }
      events = links.poll();
    }
    if (events == 0 && !woken && waited < limit) {
      links.sleep(limit - waited, () -> woken);
      // An interrupt that stayed would end every later sleep at once.
      var _ = Thread.interrupted();
      events = links.poll();
    }
    if (woken) {
      woken = false;
      // A task that cuts the spin short does not mean that the peer has gone quiet.
      wasBusy = waited < spin;
    }
    return events;
  }

  /**
   * A channel that falls due again meanwhile waits for the next round, so that tasks get a turn.
   */
  private int serveDueChannels() {
    int count = due.size();
    for (int i = 0; i < count; i++) {
      ChannelHandle handle = due.removeFirst();
      try {
        handle.serve();
      } catch (RuntimeException | Error e) {
        log.warn("Closing a channel that could not be served", e);
        handle.close();
      }
    }
    return count;
  }
}
