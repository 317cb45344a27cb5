package dev.ucxjava.netty;

import dev.ucxjava.ConnectionRequest;
import dev.ucxjava.Context;
import dev.ucxjava.Link;
import dev.ucxjava.Listener;
import dev.ucxjava.PollHandler;
import dev.ucxjava.Poller;
import dev.ucxjava.UcxException;
import dev.ucxjava.Worker;
import io.netty.channel.EventLoop;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * An event loop's poller, and the conduits to which its events go. A worker takes megabytes and
 * milliseconds, so a loop gets one only with its first connection. For the loop's thread.
 */
final class Links implements PollHandler {
  private static final long STALE_NANOS = TimeUnit.MILLISECONDS.toNanos(1);
  private static final int MOST_CATCH_UP_STEPS = 64;

  final Context context;

  private final Consumer<Worker.Builder> settings;
  private final Set<Conduit> conduits = new HashSet<>();
  private volatile @Nullable Poller poller;
  private volatile @Nullable Thread parked;
  private long caughtUpAt = System.nanoTime();

  Links(Context context, Consumer<Worker.Builder> settings) {
    this.context = context;
    this.settings = settings;
  }

  Listener listen(InetSocketAddress address, Consumer<ConnectionRequest> onRequest) {
    return poller().listen(address, onRequest);
  }

  Conduit connect(
      EventLoop loop, InetSocketAddress to, @Nullable InetSocketAddress from, Duration timeout) {
    return adopt(loop, poller().connect(to, from, timeout));
  }

  Conduit accept(EventLoop loop, ConnectionRequest request) {
    return adopt(loop, poller().accept(request));
  }

  void forget(Conduit conduit) {
    conduits.remove(conduit);
  }

  int poll() {
    Poller present = poller;
    return present == null ? 0 : present.poll(this);
  }

  /**
   * Does for a handler that keeps the loop long what the kernel would do for a socket: moves
   * earlier writes on, and learns that the peer is gone.
   */
  void catchUp() {
    Poller present = poller;
    long now = System.nanoTime();
    if (present != null && now - caughtUpAt > STALE_NANOS) {
      caughtUpAt = now;
      int steps = 0;
      while (steps < MOST_CATCH_UP_STEPS && present.progress()) {
        steps++;
      }
    }
  }

  /** Sleeps until an event or {@link #wakeUp()}, whose caller first makes {@code woken} true. */
  void sleep(long nanos, BooleanSupplier woken) {
    Poller present = poller;
    if (present != null) {
      present.await(nanos, TimeUnit.NANOSECONDS);
      return;
    }
    parked = Thread.currentThread();
    if (!woken.getAsBoolean()) {
      LockSupport.parkNanos(this, nanos);
    }
    parked = null;
  }

  /** For any thread. */
  void wakeUp() {
    Poller present = poller;
    if (present != null) {
      present.wakeUp();
    } else {
      LockSupport.unpark(parked);
    }
  }

  /** Lets the poller deliver what it has, within the close timeout, and cuts all conduits. */
  void close(String reason) {
    Poller present = poller;
    poller = null;
    if (present != null) {
      present.close();
    }
    for (Conduit conduit : List.copyOf(conduits)) {
      conduit.inflow.abandonFetches();
      conduit.cut(new IOException("the connection was closed, as " + reason));
    }
  }

  @Override
  public void onConnected(Link link) {
    conduitOf(link).greet();
  }

  @Override
  public void onSent(Link link, long token) {
    conduitOf(link).sent(token);
  }

  @Override
  public void onReceived(@Nullable Link link, long token, long tag, long size) {
    conduitOf(link).received(token);
  }

  @Override
  public void onFailed(@Nullable Link link, long token, UcxException failure) {
    conduitOf(link).failed(token, failure);
  }

  @Override
  public void onUnmatched(@Nullable Link link, long tag, long size) {
    conduitOf(link).arrived(tag, size);
  }

  @Override
  public void onWritable(Link link) {
    conduitOf(link).advance();
  }

  @Override
  public void onClosed(Link link, @Nullable UcxException failure) {
    conduitOf(link).ended(failure);
  }

  private Poller poller() {
    Poller present = poller;
    if (present == null) {
      Worker.Builder builder = context.workerBuilder();
      settings.accept(builder);
      present = builder.buildPoller();
      poller = present;
    }
    return present;
  }

  private Conduit adopt(EventLoop loop, Link link) {
    Conduit conduit = new Conduit(this, loop, link);
    link.attachment(conduit);
    conduits.add(conduit);
    return conduit;
  }

  private static Conduit conduitOf(@Nullable Link link) {
    if (link != null && link.attachment() instanceof Conduit conduit) {
      return conduit;
    }
    throw new IllegalStateException("an event of " + link + " belongs to no channel");
  }
}
