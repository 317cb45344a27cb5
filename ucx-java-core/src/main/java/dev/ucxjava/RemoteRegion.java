package dev.ucxjava;

import dev.ucxjava.internal.engine.Access;
import dev.ucxjava.internal.engine.AtomicRequest;
import dev.ucxjava.internal.engine.Attachment;
import dev.ucxjava.internal.engine.Connection;
import dev.ucxjava.internal.engine.Key;
import dev.ucxjava.internal.engine.Operation;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.memory.Payloads;
import dev.ucxjava.internal.progress.Driver;
import dev.ucxjava.internal.progress.EventPromise;
import dev.ucxjava.internal.progress.OperationPromise;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * A peer's {@link Region}. All methods are for any thread, and follow the rules that {@link Worker}
 * gives for futures and {@link Endpoint} for segments.
 *
 * <p>Segments must be host memory. That of a CUDA arena is refused, but a {@linkplain
 * Context#borrow borrowed} one is taken on trust.
 *
 * <p>Operations take effect in any order unless a {@link #fence()} parts them. A range outside the
 * region throws {@link IndexOutOfBoundsException}, and a write with a read-only key {@link
 * UnsupportedOperationException}. Once the owner closes the region, futures fail with a {@link
 * RegionClosedException}; if too many operations are unfinished, with a {@link
 * BackPressureException}. A get or an atomic that has begun cannot be cancelled.
 *
 * <p>On the plain wire UCX 1.16 and later have atomics only without {@linkplain
 * Worker.Builder#peerFailureDetection failure detection}; with it they throw {@link
 * UnsupportedOperationException}, unless the region was allocated on this host.
 */
public final class RemoteRegion implements AutoCloseable {
  private final WorkerCore core;
  private final Connection connection;
  private final Attachment attachment;
  private final Key key;
  private final Ending ending;
  private volatile boolean closed;

  private RemoteRegion(
      WorkerCore core, Connection connection, Attachment attachment, Key key, Ending ending) {
    this.core = core;
    this.connection = connection;
    this.attachment = attachment;
    this.key = key;
    this.ending = ending;
  }

  static CompletableFuture<RemoteRegion> attach(WorkerCore core, Connection connection, Key key) {
    connection.requireNotReleased();
    core.context.domain.requireRemoteMemory();
    if (key.region() == 0 && core.limits.isManaged()) {
      throw new IllegalArgumentException("a raw key is for the plain wire");
    }
    EventPromise<RemoteRegion> promise = new EventPromise<>(core.driver);
    Ending ending = new Ending(core);
    Attachment.Events events =
        new Attachment.Events() {
          @Override
          public void opened(Attachment attachment) {
            promise.resolve(new RemoteRegion(core, connection, attachment, key, ending));
          }

          @Override
          public void ended(@Nullable UcxException failure) {
            if (failure != null) {
              promise.reject(failure);
            }
            ending.settle(failure);
          }
        };
    core.runLocked(
        () -> {
          Attachment attachment = core.engine.attachments.attach(connection, key, events);
          promise.onWithdrawn(() -> attachment.release(closedHere()));
        });
    return promise;
  }

  /** The region's size in bytes. */
  public long size() {
    return key.size();
  }

  /**
   * Fills the segment from that offset. Its bytes are there when the future, or a later {@link
   * #flush()}, has ended.
   *
   * @throws IllegalArgumentException if the segment is read-only, of a confined arena or on a GPU
   */
  public CompletableFuture<@Nullable Void> get(long offset, MemorySegment into) {
    long size = into.byteSize();
    check(offset, size, false);
    MemoryOwner memory = Attachment.checked(core.payloads.forReceiving(into, 0, size));
    if (memory == null && size > Payloads.TINY) {
      memory = core.payloads.standIn(size);
    }
    core.driver.lock();
    try {
      return core.futureOf(attachment.get(offset, into, memory));
    } finally {
      core.driver.unlock();
    }
  }

  /**
   * Writes the segment at that offset. The future ends when the segment may be used again, which
   * does not say that the bytes have arrived; a {@link #flush()} does.
   */
  public CompletableFuture<@Nullable Void> put(long offset, MemorySegment data) {
    long size = data.byteSize();
    check(offset, size, true);
    MemoryOwner memory = Attachment.checked(core.payloads.forSending(data, 0, size));
    core.driver.lock();
    try {
      return core.futureOf(attachment.put(offset, data, memory));
    } finally {
      core.driver.unlock();
    }
  }

  /** Atomically changes the long at an address that is a multiple of 8, and gives its old value. */
  public CompletableFuture<Long> updateLong(long offset, AtomicOperation operation, long operand) {
    Objects.requireNonNull(operation, "operation");
    return atomic(offset, Long.BYTES, operation, operand, 0, Long::valueOf);
  }

  /** Atomically changes the int at an address that is a multiple of 4, and gives its old value. */
  public CompletableFuture<Integer> updateInt(long offset, AtomicOperation operation, int operand) {
    Objects.requireNonNull(operation, "operation");
    return atomic(offset, Integer.BYTES, operation, operand, 0, old -> (int) old);
  }

  /** Atomically replaces the long if it is as expected, and gives its old value either way. */
  public CompletableFuture<Long> compareAndSwapLong(long offset, long expected, long replacement) {
    return atomic(offset, Long.BYTES, null, expected, replacement, Long::valueOf);
  }

  /** Atomically replaces the int if it is as expected, and gives its old value either way. */
  public CompletableFuture<Integer> compareAndSwapInt(long offset, int expected, int replacement) {
    return atomic(offset, Integer.BYTES, null, expected, replacement, old -> (int) old);
  }

  /**
   * Ends when every operation started before it has taken effect, here and at the owner. It fails
   * if one of those since the last flush did, so their own futures may be ignored.
   */
  public CompletableFuture<@Nullable Void> flush() {
    requireOpen();
    core.driver.lock();
    try {
      return core.futureOf(attachment.flush());
    } finally {
      core.driver.unlock();
    }
  }

  /**
   * Has later operations wait until the earlier ones have taken effect. It does not block. If one
   * of those has failed, so do the later ones, until a {@link #flush()} has reported it.
   */
  public void fence() {
    requireOpen();
    core.runLocked(attachment::fence);
  }

  /**
   * Ends when access has: normally if either side closed the region or the endpoint in order, and
   * otherwise with the reason.
   */
  public CompletableFuture<@Nullable Void> closed() {
    return ending.future();
  }

  /**
   * Lets what was started take effect, then lets go of the region. Returns {@link #closed()}, which
   * fails with a {@link CloseTimeoutException} if that takes longer than the close timeout.
   */
  public CompletableFuture<@Nullable Void> closeAsync() {
    closed = true;
    core.runLocked(() -> attachment.release(closedHere()));
    return closed();
  }

  /**
   * As {@link #closeAsync()}, and waits. It does not throw; {@link #closed()} tells how it went.
   */
  @Override
  public void close() {
    Ending.awaitQuietly(closeAsync());
  }

  @Override
  public String toString() {
    return "RemoteRegion[" + key + " of " + connection + "]";
  }

  private <T> CompletableFuture<T> atomic(
      long offset,
      int width,
      @Nullable AtomicOperation operation,
      long operand,
      long replacement,
      LongFunction<T> result) {
    check(offset, width, true);
    if ((key.address() + offset) % width != 0) {
      throw new IllegalArgumentException(
          "an atomic at offset " + offset + " of " + this + " is not aligned to " + width);
    }
    AtomicRequest request = new AtomicRequest(offset, width, operation, operand, replacement);
    Fetched<T> future = new Fetched<>(core.driver, result);
    core.driver.lock();
    try {
      if (future.track(attachment.atomic(request))) {
        // Nobody else has the future yet, so no user code can run.
        future.deliver();
      }
    } finally {
      core.driver.unlock();
    }
    return future;
  }

  private void check(long offset, long size, boolean writes) {
    requireOpen();
    Objects.checkFromIndexSize(offset, size, key.size());
    if (writes && key.readOnly()) {
      throw new UnsupportedOperationException("cannot write to " + this);
    }
  }

  private void requireOpen() {
    connection.requireNotReleased();
    if (closed) {
      throw new IllegalStateException(this + " is closed");
    }
  }

  private static UcxException closedHere() {
    return new RegionClosedException("this side closed the remote region");
  }

  private static final class Fetched<T> extends OperationPromise<T> {
    private final LongFunction<T> result;
    private long old;

    Fetched(Driver driver, LongFunction<T> result) {
      super(driver);
      this.result = result;
    }

    @Override
    protected void capture(Operation succeeded) {
      old = ((Access) succeeded).fetched();
    }

    @Override
    protected void deliverCaptured() {
      succeed(result.apply(old));
    }
  }
}
