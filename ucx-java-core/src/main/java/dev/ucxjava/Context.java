package dev.ucxjava;

import dev.ucxjava.internal.connection.Bounds;
import dev.ucxjava.internal.engine.ContextCore;
import dev.ucxjava.internal.memory.BufferPool;
import dev.ucxjava.internal.memory.HostArena;
import dev.ucxjava.internal.memory.Loan;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * UCX, loaded and configured: the source of workers, and of memory that travels without a copy. A
 * process usually has one. All methods are for any thread.
 */
public final class Context implements AutoCloseable {
  final ContextCore core;

  private Context(ContextCore core) {
    this.core = core;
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
    return core.version();
  }

  /** The options in force, and where each value comes from. */
  public Configuration configuration() {
    return core.configuration();
  }

  /**
   * The known silent slow-downs that apply: this machine's, and those that the context's
   * connections have shown so far. There is at most one of each kind.
   */
  public List<Slowdown> slowdowns() {
    return core.slowdowns().all();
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
    core.requireOpen();
    return new Worker.Builder(core);
  }

  /**
   * An arena, shared among threads, whose segments travel without a copy. Closing it ends Java's
   * access at once, and frees the memory when its last operation has ended. That takes tens of
   * microseconds or more, so use one for each connection or job, and {@link #allocate} per message.
   */
  public Arena newArena() {
    core.requireOpen();
    return HostArena.open();
  }

  /**
   * A pooled buffer that travels without a copy. Its contents are whatever its last user left.
   *
   * @throws UcxException with the status {@code NO_MEMORY} at the {@link Builder#poolLimit}
   */
  public Buffer allocate(long size) {
    core.requireOpen();
    if (size < 0) {
      throw new IllegalArgumentException("cannot allocate " + size + " bytes");
    }
    return Buffer.pooled(core.payloads().pool().takeWithinLimit(size), size);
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
    core.requireOpen();
    return new Buffer(segment, Loan.of(segment, Objects.requireNonNull(released, "released")));
  }

  /**
   * Closes all workers and pollers, side by side, and then UCX's context. Buffers stay readable and
   * arenas open. A poller of another live thread closes at that thread's next call.
   */
  @Override
  public void close() {
    core.close();
  }

  /** The options of a context. */
  public static final class Builder {
    private static final long LEAST_POOL_LIMIT = 64 << 10;

    private final Map<String, String> options = new LinkedHashMap<>();
    private boolean remoteMemory;
    private long poolLimit;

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
     * default. On the managed wire the owner checks each access that comes by message. On RDMA and
     * on the plain wire, turn it on only among peers that you trust fully: UCX then lets any peer
     * that can connect read and write any address of this process, with or without a key.
     */
    public Builder remoteMemory(boolean enabled) {
      this.remoteMemory = enabled;
      return this;
    }

    /**
     * How much memory the pool may have in use. By default it is half of what the process may use
     * beyond its heap, and at least 256 MiB. Receives may fill three quarters of it, and then wait.
     * The rest serves {@link Context#allocate} and copies. Arenas and borrowed memory do not count.
     */
    public Builder poolLimit(long bytes) {
      if (bytes < LEAST_POOL_LIMIT) {
        throw new IllegalArgumentException(
            "poolLimit must be at least " + LEAST_POOL_LIMIT + " bytes, but is " + bytes);
      }
      this.poolLimit = Bounds.size("poolLimit", bytes);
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
      return new Context(
          new ContextCore(
              options, remoteMemory, poolLimit > 0 ? poolLimit : BufferPool.defaultLimit()));
    }
  }
}
