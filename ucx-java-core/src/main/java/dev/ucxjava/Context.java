package dev.ucxjava;

import dev.ucxjava.internal.engine.Domain;
import dev.ucxjava.internal.memory.Block;
import dev.ucxjava.internal.memory.HostArena;
import dev.ucxjava.internal.memory.Loan;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;

/**
 * UCX, loaded and configured: the source of workers, and of memory that travels without a copy. A
 * process usually has one. All methods are for any thread.
 */
public final class Context implements AutoCloseable {
  /** A worker or poller, as its context sees it. */
  interface Member {
    void beginClose();

    /** Moves on a close that only this thread can, and returns whether more is to be done. */
    default boolean advanceClose() {
      return false;
    }

    void finishClose();
  }

  private static final long CLOSING_NAP_NANOS = 50_000;

  final Domain domain;

  private final Set<Member> members = ConcurrentHashMap.newKeySet();
  private volatile boolean closed;
  private boolean domainClosed;

  private Context(Domain domain) {
    this.domain = domain;
  }

  /**
   * A context with the library's defaults, which {@code UCX_} variables overrule.
   *
   * @throws UcxUnavailableException if UCX cannot be loaded
   */
  public static Context create() {
    return builder().build();
  }

  /** Starts a context with options of its own. */
  public static Builder builder() {
    return new Builder();
  }

  /** The version of the UCX that was loaded. */
  public UcxVersion ucxVersion() {
    return domain.version();
  }

  /** The options in force, and where each value comes from. */
  public Configuration configuration() {
    return domain.configuration();
  }

  /**
   * The known silent slow-downs that apply: this machine's, and those that the context's
   * connections have shown so far. There is at most one of each kind.
   */
  public List<Slowdown> slowdowns() {
    return domain.slowdowns();
  }

  /** A worker with default settings. */
  public Worker newWorker() {
    return workerBuilder().build();
  }

  /** A poller with default settings, for the calling thread. */
  public Poller newPoller() {
    return workerBuilder().buildPoller();
  }

  /** Starts a worker or poller with settings of its own. */
  public Worker.Builder workerBuilder() {
    requireOpen();
    return new Worker.Builder(this);
  }

  /**
   * An arena, shared among threads, whose segments travel without a copy. Closing it ends Java's
   * access at once, and frees the memory when its last operation has ended. That takes tens of
   * microseconds or more, so use one for each connection or job, and {@link #allocate} per message.
   */
  public Arena newArena() {
    requireOpen();
    return HostArena.open();
  }

  /** A pooled buffer that travels without a copy. Its contents are whatever its last user left. */
  public Buffer allocate(long size) {
    requireOpen();
    if (size < 0) {
      throw new IllegalArgumentException("cannot allocate " + size + " bytes");
    }
    Block block = domain.payloads().pool().take(size);
    return new Buffer(block.segment(size), block);
  }

  /**
   * Lets memory that somebody else owns travel without a copy until the buffer is closed.
   *
   * <p>The caller promises to keep the memory valid until {@code released} runs; freeing it earlier
   * can crash the JVM. That happens once the buffer is closed and UCX has let go, on the thread
   * that closes it or on the one that drives the worker.
   *
   * @throws IllegalArgumentException for a heap segment
   */
  public Buffer borrow(MemorySegment segment, Runnable released) {
    requireOpen();
    return new Buffer(segment, Loan.of(segment, Objects.requireNonNull(released, "released")));
  }

  /**
   * Closes all workers and pollers, side by side, and then UCX's context. Buffers stay readable and
   * arenas open. A poller of another live thread closes at that thread's next call.
   */
  @Override
  public void close() {
    List<Member> open;
    synchronized (this) {
      closed = true;
      open = List.copyOf(members);
    }
    open.forEach(Member::beginClose);
    // One of this thread's pollers may be the peer that another member waits for.
    while (open.stream().map(Member::advanceClose).reduce(false, Boolean::logicalOr)) {
      LockSupport.parkNanos(this, CLOSING_NAP_NANOS);
    }
    open.forEach(Member::finishClose);
    synchronized (this) {
      if (!domainClosed) {
        domainClosed = true;
        domain.close();
      }
    }
  }

  /** Makes a member, unless the context is closed; a close that races with it includes it. */
  synchronized <T extends Member> T enrol(Supplier<T> factory) {
    requireOpen();
    T member = factory.get();
    members.add(member);
    return member;
  }

  void forget(Member member) {
    members.remove(member);
  }

  private void requireOpen() {
    if (closed) {
      throw new IllegalStateException("the context is closed");
    }
  }

  /** The options of a context. */
  public static final class Builder {
    private final Map<String, String> options = new LinkedHashMap<>();
    private boolean remoteMemory;

    private Builder() {}

    /**
     * Sets one of UCX's options, as {@code ucx_info -c} lists them, with or without {@code UCX_}.
     * It overrules the environment.
     */
    public Builder option(String key, String value) {
      if (!key.matches("[A-Z][A-Z0-9_]*")) {
        throw new IllegalArgumentException(
            "'" + key + "' is no UCX option; they are written like TLS or RNDV_THRESH");
      }
      if (value.indexOf('\0') >= 0) {
        throw new IllegalArgumentException("the value of option " + key + " holds a NUL character");
      }
      options.put(key.replaceFirst("^UCX_", ""), value);
      return this;
    }

    /**
     * Whether its workers may have {@linkplain Region regions} and use their peers'; off by
     * default. Turn it on only among peers that you trust fully: without RDMA, UCX then lets any
     * peer that can connect read and write any address of this process, with or without a key.
     */
    public Builder remoteMemory(boolean enabled) {
      this.remoteMemory = enabled;
      return this;
    }

    /**
     * Loads UCX if need be, and makes the context.
     *
     * @throws IllegalArgumentException naming an option that UCX does not know, or an option or
     *     variable with a bad value
     * @throws UcxUnavailableException if UCX cannot be loaded
     */
    public Context build() {
      return new Context(new Domain(options, remoteMemory));
    }
  }
}
