package dev.ucxjava;

import dev.ucxjava.PollEvents.Kind;
import dev.ucxjava.internal.engine.Acceptor;
import dev.ucxjava.internal.engine.Connection;
import dev.ucxjava.internal.engine.Engine;
import dev.ucxjava.internal.engine.Host;
import dev.ucxjava.internal.engine.Inbound;
import dev.ucxjava.internal.engine.Settings;
import dev.ucxjava.internal.memory.MemoryOwner;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A poller's engine, its confinement to one thread, and the engine's events put in a queue. */
final class PollerCore implements Host, Context.Member {
  private static final long BUSY_NAP_NANOS = 50_000;
  private static final int STEPS_PER_ADVANCE = 1024;

  /** An accepted connection's attachment until it opens; from then on it is the {@link Link}. */
  private static final class Origin {
    @Nullable Listener listener;
  }

  final Engine engine;
  final PollEvents events = new PollEvents(this);

  private final Context context;
  private final AtomicReference<Thread> owner = new AtomicReference<>(Thread.currentThread());

  /** Closes that other threads have asked for. */
  private final ConcurrentLinkedQueue<Runnable> requests = new ConcurrentLinkedQueue<>();

  private final AtomicBoolean sleeping = new AtomicBoolean();
  private volatile boolean woken;
  private volatile boolean closing;

  /** Whether the owner has to look at the requests or at {@link #closing}. */
  private volatile boolean disturbed;

  PollerCore(Context context, Settings settings) {
    this.context = context;
    this.engine = context.domain.newEngine(settings, this);
  }

  static @Nullable Link linkOf(@Nullable Connection connection) {
    return connection != null && connection.attachment() instanceof Link link ? link : null;
  }

  /** The start of each of the owner's calls. */
  void enter() {
    if (!isOwner()) {
      throw new WrongThreadException(
          "the poller belongs to " + owner.get() + ", not to " + Thread.currentThread());
    }
    if (disturbed) {
      serveOtherThreads();
    }
  }

  /** Runs a close now if this is the owner, and otherwise in the owner's next call. */
  void runAsOwner(Runnable close) {
    if (isOwner()) {
      close.run();
    } else if (!closing) {
      requests.add(close);
      disturb();
    }
  }

  Listener listen(InetSocketAddress address, @Nullable Consumer<ConnectionRequest> onRequest) {
    Origin origin = new Origin();
    Acceptor acceptor = engine.listen(address, null, origin);
    Listener listener = new Listener(acceptor.localAddress(), () -> runAsOwner(acceptor::close));
    origin.listener = listener;
    if (onRequest != null) {
      acceptor.passOnTo(
          knock ->
              execute(() -> offer(new ConnectionRequest(context, listener, knock), onRequest)));
    }
    return listener;
  }

  @SuppressWarnings("ReferenceEquality")
  Link accept(ConnectionRequest request) {
    if (request.context != context) {
      throw new IllegalArgumentException(request + " came to a listener of another context");
    }
    Origin origin = new Origin();
    origin.listener = request.listener;
    Connection connection = request.knock.accept(engine, origin);
    // On the plain wire it has opened already, and so has its link.
    Link link = linkOf(connection);
    return link != null ? link : newLink(connection, request.listener);
  }

  Link connect(InetSocketAddress address) {
    return newLink(engine.connections.connect(address, new Origin()), null);
  }

  Link connect(InetSocketAddress address, @Nullable InetSocketAddress from, Duration timeout) {
    return newLink(engine.connections.connect(address, from, timeout, new Origin()), null);
  }

  Registration acceptMessages(int id) {
    if (engine.mailbox.isSubscribed(id)) {
      throw new IllegalStateException(
          "active message id " + id + " is accepted already; close its registration first");
    }
    engine.mailbox.subscribe(id);
    AtomicBoolean closed = new AtomicBoolean();
    return () -> {
      if (!closed.getAndSet(true)) {
        runAsOwner(() -> engine.mailbox.unsubscribe(id));
      }
    };
  }

  void receive(
      @Nullable Connection source,
      long tag,
      long mask,
      MemorySegment into,
      long offset,
      long length,
      long token) {
    enter();
    engine.limits.checkTag(tag);
    Objects.checkFromIndexSize(offset, length, into.byteSize());
    MemoryOwner memory = engine.payloads.forReceiving(into, offset, length);
    engine
        .receiver
        .post(engine.receiver.prepare().into(into, offset, length, memory), source, tag, mask)
        .attach(events, token);
  }

  boolean await(long nanos) {
    long start = System.nanoTime();
    while (events.isEmpty() && !woken && !Thread.currentThread().isInterrupted()) {
      long left = nanos - (System.nanoTime() - start);
      if (!engine.step() && left > 0) {
        sleep(left);
      } else if (left <= 0) {
        break;
      }
    }
    woken = false;
    return !events.isEmpty();
  }

  void wakeUp() {
    woken = true;
    // The sleeper publishes its sleep and then looks at the flag, so one of us sees the other.
    if (sleeping.get() && sleeping.getAndSet(false)) {
      engine.wake();
    }
  }

  @Override
  public void opened(Connection connection) {
    if (connection.attachment() instanceof Origin origin) {
      newLink(connection, origin.listener);
    }
    events.add(Kind.CONNECTED, linkOf(connection), null);
  }

  @Override
  public void ended(Connection connection) {
    Link link = linkOf(connection);
    if (link != null) {
      events.add(Kind.CLOSED, link, connection.failure());
    }
  }

  @Override
  public void messageArrived(Inbound message) {
    events.add(Kind.MESSAGE, null, message);
  }

  @Override
  public void unmatched(@Nullable Connection sender, long tag, long size) {
    events.addUnmatched(linkOf(sender), tag, size);
  }

  @Override
  public void writable(Connection connection) {
    events.add(Kind.WRITABLE, linkOf(connection), null);
  }

  @Override
  public void execute(Runnable task) {
    events.add(Kind.TASK, null, task);
  }

  @Override
  public void beginClose() {
    closing = true;
    Thread present = owner.get();
    if (present.getState() == Thread.State.TERMINATED) {
      owner.compareAndSet(present, Thread.currentThread());
    }
    disturb();
    if (isOwner()) {
      engine.beginClose();
    }
  }

  @Override
  public boolean advanceClose() {
    if (!isOwner()) {
      return false;
    }
    int steps = 0;
    while (steps < STEPS_PER_ADVANCE && engine.step()) {
      steps++;
    }
    return engine.connections.size() > 0;
  }

  @Override
  public void finishClose() {
    if (!isOwner()) {
      return;
    }
    // Each connection has a deadline, which the steps keep.
    while (engine.connections.size() > 0) {
      woken = false;
      if (!engine.step()) {
        sleep(Long.MAX_VALUE);
      }
    }
    engine.destroy();
    context.forget(this);
    events.discard();
  }

  private Link newLink(Connection connection, @Nullable Listener listener) {
    Link link = new Link(this, connection, listener);
    connection.attach(link);
    return link;
  }

  /** A request whose listener has closed since is not worth telling. */
  private static void offer(ConnectionRequest request, Consumer<ConnectionRequest> onRequest) {
    if (request.knock.isWaiting()) {
      onRequest.accept(request);
    }
  }

  @SuppressWarnings("ReferenceEquality")
  private boolean isOwner() {
    return owner.get() == Thread.currentThread();
  }

  private void disturb() {
    disturbed = true;
    wakeUp();
  }

  private void serveOtherThreads() {
    disturbed = false;
    if (closing) {
      beginClose();
      finishClose();
      throw new IllegalStateException("the poller is closed");
    }
    for (Runnable close = requests.poll(); close != null; close = requests.poll()) {
      close.run();
    }
  }

  private void sleep(long nanos) {
    sleeping.set(true);
    if (woken) {
      sleeping.set(false);
    } else if (engine.arm()) {
      long millis = Math.ceilDiv(nanos, TimeUnit.MILLISECONDS.toNanos(1));
      engine.sleep((int) Math.min(millis, Engine.TICK_MILLIS));
      sleeping.set(false);
    } else {
      sleeping.set(false);
      // UCX stays "busy" for as long as a peer's queue is full, and must not burn a core meanwhile.
      if (!engine.step() && engine.isTransferring()) {
        LockSupport.parkNanos(this, Math.min(nanos, BUSY_NAP_NANOS));
      }
    }
  }
}
