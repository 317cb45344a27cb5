package dev.ucxjava;

import dev.ucxjava.internal.connection.Bounds;
import dev.ucxjava.internal.connection.Settings;
import dev.ucxjava.internal.engine.ContextCore;
import dev.ucxjava.internal.poller.PollerCore;
import dev.ucxjava.internal.transfer.ReceiveOperation;
import dev.ucxjava.internal.worker.EndpointCore;
import dev.ucxjava.internal.worker.EndpointOpener;
import dev.ucxjava.internal.worker.Inbox;
import dev.ucxjava.internal.worker.Redialler;
import dev.ucxjava.internal.worker.RegionCore;
import dev.ucxjava.internal.worker.Results;
import dev.ucxjava.internal.worker.WorkerCore;
import dev.ucxjava.internal.worker.progress.Threading;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.net.InetSocketAddress;
import java.nio.channels.FileChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.Flow;
import java.util.concurrent.ThreadFactory;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A set of connections, and the thread that keeps them moving. All methods are for any thread.
 *
 * <p>A bad argument or a closed worker throws at the call; whatever the network causes fails the
 * future with a {@link UcxException}. What is attached to a future should not block: it runs on the
 * progress thread, a thread that is joining that future, or the attaching one if it has ended.
 * Cancelling a receive's future, or its {@code orTimeout}, withdraws the receive unless a message
 * is being written to the caller's memory.
 */
public final class Worker implements AutoCloseable {
  final WorkerCore core;
  final EndpointOpener<Endpoint> opener;
  final Results.Described<Received> described = this::describe;

  private final Inbox inbox;

  /** Runs of like messages share one description, so a receive allocates only its future. */
  private Received last = new Received(0, 0, Optional.empty());

  Worker(WorkerCore core) {
    this.core = core;
    this.inbox = core.inbox();
    this.opener =
        new EndpointOpener<>(core, Endpoint.class, endpoint -> new Endpoint(this, endpoint));
  }

  /**
   * Accepts connections, and passes each to {@code onAccept} on the progress thread. That is called
   * before any handler sees a message from the new endpoint; if it throws, the endpoint is aborted.
   *
   * @throws AddressInUseException if another socket listens there
   * @throws IllegalArgumentException if the host is unresolved or, on the plain wire, of the
   *     address family that the context does not serve
   */
  public Listener listen(InetSocketAddress address, Consumer<Endpoint> onAccept) {
    return new Listener(opener.listen(address, null, Objects.requireNonNull(onAccept, "onAccept")));
  }

  /**
   * As {@link #listen(InetSocketAddress, Consumer)}, for the clients whose address {@code admits}
   * accepts. It is asked on the progress thread, before anything that the client sent is read.
   */
  public Listener listen(
      InetSocketAddress address, Predicate<InetSocketAddress> admits, Consumer<Endpoint> onAccept) {
    Objects.requireNonNull(admits, "admits");
    return new Listener(
        opener.listen(address, admits, Objects.requireNonNull(onAccept, "onAccept")));
  }

  /**
   * Connects to a listener. The future fails with a {@link ConnectFailedException}, at the latest
   * after the connect timeout; cancelling it gives the attempt up.
   *
   * @throws IllegalArgumentException if the host is unresolved or, on the plain wire, of the
   *     address family that the context does not serve
   */
  public CompletableFuture<Endpoint> connect(InetSocketAddress address) {
    return opener.connect(address);
  }

  /** Keeps a connection to that listener, whose name is looked up at each attempt. */
  public Reconnector reconnector(InetSocketAddress address) {
    return new Reconnector(new Redialler<>(core, opener, endpoint -> endpoint.core, address));
  }

  /**
   * This worker's address. Whoever has it, and any {@linkplain Builder#secret secret}, can connect
   * from now on, with no listener or filter. On the managed wire this opens a port, on the
   * interfaces that the option {@code NET_DEVICES} names or else on all.
   */
  public WorkerAddress address() {
    return new WorkerAddress(opener.address());
  }

  /**
   * Passes the endpoint of each peer that connects to {@link #address()} to the callback, as a
   * listener would, unless this worker's own {@code connect} to that peer gives the endpoint. Set
   * it before giving the address away. Without a callback such peers are accepted untold. It opens
   * the same port as {@link #address()}.
   *
   * @throws IllegalStateException if another callback is registered
   * @throws UnsupportedOperationException on the plain wire, where UCX does not tell
   */
  public Registration onConnectByAddress(Consumer<Endpoint> onAccept) {
    core.requireControl("onConnectByAddress");
    return opener.onDialled(Objects.requireNonNull(onAccept, "onAccept"))::run;
  }

  /**
   * As {@link #connect(InetSocketAddress)}, by a worker's address. On the managed wire two workers
   * have one such connection at a time, whichever asks first: if it exists, this gives its
   * endpoint.
   *
   * <p>On the plain wire UCX is slow to notice that such a peer has died, and over shared memory it
   * never sees it abort.
   */
  public CompletableFuture<Endpoint> connect(WorkerAddress address) {
    return opener.connect(address.address);
  }

  /**
   * Receives the next message with that tag from any peer. The segment is the worker's until the
   * future ends; a larger message fails it with a {@link MessageTruncatedException}.
   */
  public CompletableFuture<Received> receive(long tag, MemorySegment into) {
    return inbox.into(tag, ReceiveOperation.EXACT, into, described);
  }

  /** As {@link #receive(long, MemorySegment)}, for the next message that the filter selects. */
  public CompletableFuture<Received> receive(TagFilter filter, MemorySegment into) {
    return inbox.into(filter.tag(), filter.mask(), into, described);
  }

  /** Receives a message of any size from any peer, into a pooled buffer that the caller closes. */
  public CompletableFuture<Buffer> receive(long tag) {
    return inbox.pooled(tag, Buffer::received);
  }

  /** As {@link Endpoint#receive(long, SegmentAllocator)}, from any peer. */
  public CompletableFuture<MemorySegment> receive(long tag, SegmentAllocator allocator) {
    return inbox.allocated(tag, allocator);
  }

  /** Describes the message that a receive with that filter would get now, and leaves it queued. */
  public Optional<Received> probe(TagFilter filter) {
    return inbox.probe(filter, described);
  }

  /** Takes the next message that the filter selects, from any peer, without fetching its bytes. */
  public CompletableFuture<TagMessage> claim(TagFilter filter) {
    return inbox.claim(filter, TagMessage::new);
  }

  /**
   * Passes the active messages with that id, 0 to 65535, to the handler. On the managed wire it
   * first gets those that have waited for it.
   *
   * @throws IllegalStateException if the id has a handler
   */
  public Registration onMessage(int id, MessageHandler handler) {
    Objects.requireNonNull(handler, "handler");
    return core.handlers().register(id, message -> handler.onMessage(new ActiveMessage(message)))
        ::run;
  }

  /**
   * The active messages with that id, as far as a subscriber asks for them; the rest wait unread,
   * which slows their senders. The reader is called like a handler, for one message at a time, and
   * what its stage gives is published unless it is null. If it fails for any reason but the end of
   * the sender's connection, so does the subscription.
   *
   * <p>A subscription holds the id as a handler does, and leaves unread messages to the next one.
   * It completes when the worker is closed. An item that is {@code AutoCloseable} is the
   * subscriber's to close, unless it cancelled before that was published.
   *
   * @throws UnsupportedOperationException on the plain wire, where nothing slows a sender
   */
  public <T> Flow.Publisher<T> publisher(
      int id, Function<? super ActiveMessage, ? extends CompletionStage<? extends T>> reader) {
    Objects.requireNonNull(reader, "reader");
    return core.handlers().publisher(id, message -> reader.apply(new ActiveMessage(message)));
  }

  /**
   * Receives lists of frames from any peer.
   *
   * @throws UnsupportedOperationException on the plain wire, where a list whose sender died would
   *     wait for ever; use {@link Endpoint#frames()} there
   */
  public FrameReceiver frames() {
    core.requireControl("receiving frames from any peer");
    return new FrameReceiver(inbox);
  }

  /**
   * Allocates zeroed memory for this worker's peers. Those on this host map it, and so use it at
   * the speed of local memory.
   *
   * @throws UnsupportedOperationException without {@link Context.Builder#remoteMemory}
   */
  public Region allocateRegion(long size) {
    return new Region(RegionCore.allocate(core, size));
  }

  /**
   * As {@link #allocateRegion}, for memory that exists. It is kept valid for as long as a peer may
   * reach it, even if its arena or buffer is closed first. With an RDMA adapter, read-only pages
   * are copied, as for {@link #mapRegion}.
   *
   * @throws IllegalArgumentException unless it is from {@link Context#newArena}, {@link
   *     Context#allocate}, {@link Context#borrow}, another region or ucx-java-cuda; and on the
   *     plain wire for GPU memory
   */
  public Region registerRegion(MemorySegment segment) {
    return new Region(RegionCore.register(core, segment));
  }

  /**
   * As {@link #allocateRegion}, for a part of a file. The channel may be closed afterwards. The
   * file must not shrink, or a peer's access crashes this JVM. With an RDMA adapter a read-only
   * mapping is copied, so that later changes to the file do not show.
   */
  public Region mapRegion(FileChannel file, FileChannel.MapMode mode, long position, long size)
      throws IOException {
    return new Region(RegionCore.map(core, file, mode, position, size));
  }

  /** The most bytes that an active message's header may have. */
  public int maxHeaderSize() {
    return core.maxHeaderSize();
  }

  /** The counters as they are now. */
  public WorkerStats stats() {
    return core.stats();
  }

  /**
   * Lists, for people, the endpoints, the pending operations with peer, tag and age, and the
   * messages that have arrived and were not taken.
   */
  public String dump() {
    return core.dump();
  }

  /**
   * Closes the listeners, then all endpoints in order and side by side, fails what is still pending
   * and ends the threads. It returns within about the close timeout.
   */
  @Override
  public void close() {
    core.close();
  }

  /** As {@link #close()}, without waiting. */
  public CompletableFuture<@Nullable Void> closeAsync() {
    return core.closeAsync();
  }

  /**
   * Closes the listeners, lets the running handlers answer, and then closes as {@link #close()}
   * does. Requests that no handler has seen fail at their senders with the code {@link
   * MessageRejectedException#CLOSED}, as do new ones. If handlers still run after the limit, it
   * closes all the same, and the future then fails with a {@link CloseTimeoutException}.
   */
  public CompletableFuture<@Nullable Void> drain(Duration limit) {
    return core.drain(limit.isZero() ? limit : Bounds.positive("limit", limit));
  }

  private Received describe(long tag, long size, @Nullable EndpointCore sender) {
    Optional<Endpoint> endpoint = Endpoint.of(sender);
    Received known = last;
    if (known.tag() != tag || known.size() != size || !known.sender().equals(endpoint)) {
      known = new Received(tag, size, endpoint);
      last = known;
    }
    return known;
  }

  /** The settings of a worker or poller. */
  public static final class Builder {
    private static final ThreadFactory DAEMONS =
        Thread.ofPlatform().daemon().name("ucx-progress-", 1).factory();

    /** Enough for over 100,000 messages without headers. */
    private static final long ENVELOPE_BUDGET = 52 << 20;

    private final ContextCore context;
    private Wire wire = Wire.MANAGED;
    private boolean peerFailureDetection = true;
    private Duration connectTimeout = Duration.ofSeconds(10);
    private Duration closeTimeout = Duration.ofSeconds(10);
    private Duration peerTimeout = Duration.ofSeconds(30);
    private Duration stallWarning = Duration.ofSeconds(30);
    private long maxMessageSize = Long.MAX_VALUE;
    private long receiveWindow;
    private long sendQueueLimit = 128 << 20;
    private byte[] secret = new byte[0];
    private boolean requireUcx;
    private long spinNanos = 100_000;
    private ThreadFactory threadFactory = DAEMONS;
    private @Nullable Runnable onStart;
    private @Nullable Executor completionExecutor;

    Builder(ContextCore context) {
      this.context = context;
      // The pool has a quarter for windows, and one can take more than its size.
      this.receiveWindow = Math.clamp(context.payloads().pool().limit() / 8, 1, 32 << 20);
    }

    /** What the worker speaks; {@link Wire#MANAGED} by default. */
    public Builder wire(Wire wire) {
      this.wire = Objects.requireNonNull(wire, "wire");
      return this;
    }

    /**
     * Whether UCX reports a peer's death; on by default, and both ends must agree. Turn it off only
     * for plain-wire peers in UCX's default error mode: operations may then wait for ever.
     */
    public Builder peerFailureDetection(boolean enabled) {
      this.peerFailureDetection = enabled;
      return this;
    }

    /**
     * What a peer must have in order to connect, in either direction; nothing by default. Each side
     * proves it to the other before {@code onAccept}, without sending it. It does not encrypt. Use
     * 16 or more random bytes, as a short one can be guessed from a recorded connect. Managed wire
     * only.
     */
    public Builder secret(byte[] secret) {
      if (secret.length == 0) {
        throw new IllegalArgumentException("the secret is empty");
      }
      this.secret = secret.clone();
      return this;
    }

    /**
     * Whether a managed connection that UCX cannot carry fails, in place of using its socket; off
     * by default. It is enough that one side asks.
     */
    public Builder requireUcx(boolean required) {
      this.requireUcx = required;
      return this;
    }

    /** How long a connection may take to open; 10 s by default. */
    public Builder connectTimeout(Duration timeout) {
      this.connectTimeout = Bounds.timeout("connectTimeout", timeout);
      return this;
    }

    /** How long an orderly close may take before the connection is cut; 10 s by default. */
    public Builder closeTimeout(Duration timeout) {
      this.closeTimeout = Bounds.timeout("closeTimeout", timeout);
      return this;
    }

    /** How long a peer on the managed wire may be silent before it is dead; 30 s by default. */
    public Builder peerTimeout(Duration timeout) {
      this.peerTimeout = Bounds.timeout("peerTimeout", timeout);
      return this;
    }

    /** How long an operation waits before {@link #dump()} is logged; 30 s by default. */
    public Builder stallWarning(Duration after) {
      this.stallWarning = Bounds.timeout("stallWarning", after);
      return this;
    }

    /**
     * The largest message that this worker takes; unlimited by default. On the managed wire the
     * sender's future fails with a {@link MessageTooLargeException}, on the plain one the
     * receiver's.
     */
    public Builder maxMessageSize(long bytes) {
      if (bytes < 0) {
        throw new IllegalArgumentException("maxMessageSize must not be negative, but is " + bytes);
      }
      this.maxMessageSize = bytes;
      return this;
    }

    /**
     * How much memory one peer's untaken messages may use here; by default 32 MiB, or an eighth of
     * the pool's limit if that is less. A message counts 512 bytes more than its size. Past that,
     * bodies stay with the peer until there is room or a receive wants them. Managed wire only.
     */
    public Builder receiveWindow(long bytes) {
      this.receiveWindow = Bounds.size("receiveWindow", bytes);
      return this;
    }

    /**
     * How much memory one endpoint's unfinished sends may hold before the next fails with a {@link
     * BackPressureException}; 128 MiB by default. Each counts 1 KiB, plus any copy of its bytes;
     * memory that travels without a copy is not counted.
     */
    public Builder sendQueueLimit(long bytes) {
      this.sendQueueLimit = Bounds.size("sendQueueLimit", bytes);
      return this;
    }

    /**
     * How long a waiting caller, and then the progress thread, spins before it sleeps; 100 µs by
     * default. A very long time gives the lowest latency at the price of a core.
     */
    public Builder spinTime(Duration time) {
      this.spinNanos = time.isZero() ? 0 : Bounds.positive("spinTime", time).toNanos();
      return this;
    }

    /** Makes the progress thread, and any stand-in for a blocked one; platform threads only. */
    public Builder threadFactory(ThreadFactory factory) {
      this.threadFactory = Objects.requireNonNull(factory, "factory");
      return this;
    }

    /** Runs first on each progress thread. If it throws there, so does {@link #build()}. */
    public Builder onStart(Runnable hook) {
      this.onStart = Objects.requireNonNull(hook, "hook");
      return this;
    }

    /**
     * Runs what is attached to the worker's futures, which may then block freely. It costs a
     * hand-over for each; message handlers stay on the progress thread.
     */
    public Builder completionExecutor(Executor executor) {
      this.completionExecutor = Objects.requireNonNull(executor, "executor");
      return this;
    }

    /** Makes the worker and starts its threads. */
    public Worker build() {
      Threading threading = new Threading(spinNanos, threadFactory, onStart, completionExecutor);
      return new Worker(WorkerCore.start(context, settings(), threading));
    }

    /** Makes that many workers with these settings, to share connections among them. */
    public WorkerGroup buildGroup(int size) {
      if (size < 1) {
        throw new IllegalArgumentException("a group cannot have " + size + " workers");
      }
      List<Worker> workers = new ArrayList<>();
      try {
        while (workers.size() < size) {
          workers.add(build());
        }
      } catch (RuntimeException | Error e) {
        workers.forEach(Worker::close);
        throw e;
      }
      return new WorkerGroup(workers);
    }

    /** Makes a poller for the calling thread. The settings about threads do not apply to it. */
    public Poller buildPoller() {
      return new Poller(PollerCore.open(context, settings()));
    }

    private Settings settings() {
      if (!peerFailureDetection && wire == Wire.MANAGED) {
        throw new IllegalArgumentException(
            "peerFailureDetection(false) is for the plain wire; the managed one depends on it");
      }
      if (secret.length > 0 && wire == Wire.PLAIN) {
        throw new IllegalArgumentException(
            "a secret is for the managed wire; the plain one has no way to prove it");
      }
      return new Settings(
          wire,
          peerFailureDetection,
          connectTimeout,
          closeTimeout,
          peerTimeout,
          stallWarning,
          maxMessageSize,
          receiveWindow,
          ENVELOPE_BUDGET,
          sendQueueLimit,
          secret,
          requireUcx);
    }
  }
}
