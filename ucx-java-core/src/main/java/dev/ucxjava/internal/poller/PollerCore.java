package dev.ucxjava.internal.poller;

import dev.ucxjava.WorkerStats;
import dev.ucxjava.internal.connect.Acceptor;
import dev.ucxjava.internal.connect.PendingClient;
import dev.ucxjava.internal.connection.Bounds;
import dev.ucxjava.internal.connection.Clock;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.Settings;
import dev.ucxjava.internal.engine.ContextCore;
import dev.ucxjava.internal.engine.Engine;
import dev.ucxjava.internal.engine.Parts;
import dev.ucxjava.internal.engine.Sleep;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.transfer.Limits;
import dev.ucxjava.internal.transfer.Receiver;
import dev.ucxjava.internal.transfer.Transfers;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A poller's engine, its confinement to one thread, and its waiting and closing. */
public final class PollerCore implements ContextCore.Member {
  private static final int STEPS_PER_ADVANCE = 1024;
  private static final int MOST_VAIN_REFUSALS = 16;

  /** The owner has the engine whenever it runs. */
  private static final Executor DIRECTLY = Runnable::run;

  final Transfers transfers;
  final PollEvents events;

  private final ContextCore context;
  private final Engine engine;
  private final Parts parts;
  private final Sleep sleep;
  private final AtomicReference<Thread> owner = new AtomicReference<>(Thread.currentThread());

  /** Closes that other threads have asked for. */
  private final ConcurrentLinkedQueue<Runnable> requests = new ConcurrentLinkedQueue<>();

  /** How often in a row the network has refused to sleep, and then had nothing to do. */
  private int vainRefusals;

  private volatile boolean woken;
  private volatile boolean closing;

  /** Whether the owner has to look at the requests or at {@link #closing}. */
  private volatile boolean disturbed;

  private PollerCore(ContextCore context, Settings settings) {
    this.context = context;
    this.events = new PollEvents(context.payloads());
    this.engine =
        new Engine(context, context, settings, new Clock(System::nanoTime), events, events::defer);
    this.parts = engine.parts();
    this.transfers = parts.transfers();
    this.sleep = engine.newSleep(Sleep.SHORTEST_NAP);
  }

  /** Makes a poller of that context for the calling thread. */
  public static PollerCore open(ContextCore context, Settings settings) {
    return context.enrol(() -> new PollerCore(context, settings));
  }

  /** Listens. The caller goes on to {@link #acceptAll} or to {@link #offerAll}. */
  public Acceptor listen(InetSocketAddress address) {
    enter();
    return parts.connector().listen(address, DIRECTLY);
  }

  /** Accepts each client. The user hears of a link only once it has opened. */
  public void acceptAll(Acceptor acceptor, Function<LinkCore, Object> fronts) {
    acceptor.passOnTo(client -> parts.connector().acceptOrLog(client, links(fronts)));
  }

  /** Has a poll pass each client to the user's code, unless its listener has closed since. */
  public void offerAll(Acceptor acceptor, Consumer<PendingClient> taker) {
    acceptor.passOnTo(
        client ->
            events.defer(
                () -> {
                  if (client.isWaiting()) {
                    taker.accept(client);
                  }
                }));
  }

  /** Accepts a client of that poller's listener. */
  @SuppressWarnings("ReferenceEquality")
  public LinkCore accept(
      PollerCore listener, PendingClient client, Function<LinkCore, Object> fronts) {
    enter();
    if (listener.context != context) {
      throw new IllegalArgumentException(
          "the client " + client.address() + " came to a listener of another context");
    }
    return LinkCore.introduce(parts.connector().accept(client, links(fronts)));
  }

  public LinkCore connect(InetSocketAddress address, Function<LinkCore, Object> fronts) {
    enter();
    return LinkCore.introduce(parts.connector().connect(address, links(fronts)));
  }

  public LinkCore connect(
      InetSocketAddress address,
      @Nullable InetSocketAddress from,
      Duration timeout,
      Function<LinkCore, Object> fronts) {
    enter();
    return LinkCore.introduce(
        parts
            .connector()
            .connect(address, from, Bounds.timeout("timeout", timeout), links(fronts)));
  }

  /** Has the active messages with that id reported. Returns what ends that, for any thread. */
  public Runnable acceptMessages(int id) {
    enter();
    Limits.checkId(id);
    transfers.mailbox().subscribe(id);
    AtomicBoolean closed = new AtomicBoolean();
    return () -> {
      if (!closed.getAndSet(true)) {
        runAsOwner(() -> transfers.mailbox().unsubscribe(id));
      }
    };
  }

  public void receive(
      long tag, long mask, MemorySegment into, long offset, long length, long token) {
    receive(null, tag, transfers.dialect().normalMask(mask), into, offset, length, token);
  }

  public boolean cancel(long token) {
    enter();
    return transfers.receiver().cancel(null, token);
  }

  /** Takes a step, gives each event to the reporter with the handler, and returns their number. */
  public <H> int poll(H handler, BiConsumer<PollEvent, H> reporter) {
    enter();
    engine.step();
    return events.report(handler, reporter);
  }

  public boolean progress() {
    enter();
    engine.expectDelay();
    return engine.step();
  }

  public boolean await(long nanos) {
    enter();
    long start = System.nanoTime();
    while (events.isEmpty() && !woken && !Thread.currentThread().isInterrupted()) {
      long left = nanos - (System.nanoTime() - start);
      if (!engine.step() && left > 0) {
        rest(left);
      } else if (left <= 0) {
        break;
      }
    }
    woken = false;
    return !events.isEmpty();
  }

  /** For any thread. */
  public void wakeUp() {
    woken = true;
    // The sleeper publishes its sleep and then looks at the flag, so one of us sees the other.
    sleep.rouse(true, true);
  }

  public int maxHeaderSize() {
    return transfers.limits().maxHeaderSize();
  }

  public WorkerStats stats() {
    enter();
    return engine.stats();
  }

  public String dump() {
    enter();
    return engine.dump();
  }

  /** Runs a close now if this is the owner, and otherwise in the owner's next call. */
  public void runAsOwner(Runnable close) {
    if (isOwner()) {
      close.run();
    } else if (!closing) {
      requests.add(close);
      disturb();
    }
  }

  public void close() {
    beginClose();
    finishClose();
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
      engine.beginClose(DIRECTLY);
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
    return parts.connections().size() > 0;
  }

  @Override
  public void finishClose() {
    if (!isOwner()) {
      return;
    }
    // Each connection has a deadline, which the steps keep.
    while (advanceClose()) {
      woken = false;
      rest(Long.MAX_VALUE);
    }
    engine.destroy(DIRECTLY);
    context.forget(this);
    events.discard();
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

  void receive(
      @Nullable Connection source,
      long tag,
      long mask,
      MemorySegment into,
      long offset,
      long length,
      long token) {
    enter();
    transfers.dialect().checkTag(tag);
    Objects.checkFromIndexSize(offset, length, into.byteSize());
    MemoryOwner memory = transfers.payloads().forReceiving(into, offset, length);
    Receiver receiver = transfers.receiver();
    receiver
        .postAndRead(receiver.prepare().into(into, offset, length, memory), source, tag, mask)
        .attach(events, token);
  }

  private Function<Connection, LinkCore> links(Function<LinkCore, Object> fronts) {
    return connection -> new LinkCore(this, connection, fronts);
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
      close();
      throw new IllegalStateException("the poller is closed");
    }
    for (Runnable close = requests.poll(); close != null; close = requests.poll()) {
      close.run();
    }
  }

  private void rest(long nanos) {
    // A nap cannot be cut short by a message, so it is only for a transfer or a writer that is
    // stuck.
    boolean armed = sleep.prepare();
    vainRefusals = armed || engine.step() ? 0 : Math.min(vainRefusals + 1, MOST_VAIN_REFUSALS);
    boolean rests =
        armed
            || vainRefusals == MOST_VAIN_REFUSALS
            || (vainRefusals > 0 && engine.isTransferring());
    if (rests && !woken) {
      sleep.rest(Math.min(nanos, Engine.TICK_NANOS));
    } else {
      sleep.getUp();
    }
  }
}
