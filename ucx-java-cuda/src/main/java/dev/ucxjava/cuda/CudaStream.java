package dev.ucxjava.cuda;

import static dev.ucxjava.cuda.CudaCalls.addressResult;
import static dev.ucxjava.cuda.CudaCalls.check;
import static java.util.Objects.requireNonNull;

import dev.ucxjava.Endpoint;
import dev.ucxjava.Ranges;
import dev.ucxjava.Received;
import dev.ucxjava.RemoteRegion;
import dev.ucxjava.cuda.internal.bindings.cudart.Cudart;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A queue of GPU work that runs in order. Safe for any thread.
 *
 * <p>UCX knows nothing of streams: {@code endpoint.send} reads memory at once, finished or not. The
 * sends, receives, gets and puts here wait for the stream first. The waiting is done by a thread of
 * the stream's own, so no worker stops and CUDA never calls into Java. Continuations run on virtual
 * threads and may block.
 *
 * <p>Segments must come from a {@link CudaArena}, from the library's context, or be borrowed;
 * others are refused with {@link IllegalArgumentException}. Their memory is kept until the work is
 * done, even if their arena is closed. Methods throw {@link IllegalStateException} if the stream or
 * a segment is closed, and {@link CudaException} if CUDA refuses the work; a later failure of the
 * GPU fails the futures.
 */
public final class CudaStream implements AutoCloseable {
  private final DeviceContext context;
  private final NativeHandle stream;
  private final Executor waiter = BackgroundThread.named("ucx-java-cuda-stream");

  private CudaStream(DeviceContext context, long handle, Consumer<MemorySegment> destroy) {
    this.context = context;
    stream = new NativeHandle("stream", handle, destroy);
  }

  /** Creates a {@code cudaStream_t} that does not wait for the default stream. */
  static long newHandle(DeviceContext context, int priority) {
    ToIntFunction<MemorySegment> create =
        result ->
            Cudart.cudaStreamCreateWithPriority(result, Cudart.cudaStreamNonBlocking(), priority);
    return context.call(() -> addressResult(create, "create a stream"));
  }

  static CudaStream create(DeviceContext context) {
    return new CudaStream(
        context,
        newHandle(context, 0),
        handle -> context.run(() -> check(Cudart.cudaStreamDestroy(handle), "destroy a stream")));
  }

  static CudaStream borrow(DeviceContext context, long handle) {
    return new CudaStream(context, handle, _ -> {});
  }

  /** Returns the {@code cudaStream_t}, to launch kernels on. It is valid until {@link #close}. */
  public long handle() {
    return stream.call(MemorySegment::address);
  }

  /**
   * Queues a copy of all of {@code source} to the start of {@code target}.
   *
   * @throws IllegalArgumentException if the target is too small, is read-only or overlaps the
   *     source
   */
  public void copy(MemorySegment source, MemorySegment target) {
    Lease.checkCopy(source, target);
    try (var from = Lease.beyondCall(source);
        var to = Lease.beyondCall(target)) {
      enqueue(
          handle ->
              Cudart.cudaMemcpyAsync(
                  to.pointer(),
                  from.pointer(),
                  source.byteSize(),
                  Cudart.cudaMemcpyDefault(),
                  handle),
          "queue a copy",
          from,
          to);
    }
  }

  /**
   * Queues the setting of every byte of {@code target}, which is device, managed or pinned memory.
   *
   * @throws IllegalArgumentException if the target is read-only
   */
  public void fill(MemorySegment target, byte value) {
    Lease.checkWritable(target);
    try (var to = Lease.beyondCall(target)) {
      enqueue(
          handle -> Cudart.cudaMemsetAsync(to.pointer(), value, target.byteSize(), handle),
          "queue a fill",
          to);
    }
  }

  /**
   * Keeps a segment's memory until the work queued so far is done. Call it after launching a kernel
   * of your own, if the arena may be closed before the kernel ends.
   */
  public void keep(MemorySegment segment) {
    try (var lease = Lease.beyondCall(segment)) {
      enqueue(_ -> Cudart.cudaSuccess(), "keep a segment", lease);
    }
  }

  /** Sets {@code event}, which belongs to the same device, to the end of the work queued so far. */
  public void record(CudaEvent event) {
    event
        .nativeHandle()
        .run(mark -> enqueue(handle -> Cudart.cudaEventRecord(mark, handle), "record an event"));
  }

  /** Holds back work queued from now on until {@code event} is done. The caller does not wait. */
  public void waitFor(CudaEvent event) {
    event
        .nativeHandle()
        .run(
            mark -> enqueue(handle -> Cudart.cudaStreamWaitEvent(handle, mark, 0), "queue a wait"));
  }

  /** Returns a future that completes when the work queued so far is done. */
  public CompletableFuture<@Nullable Void> whenDone() {
    var result = new CompletableFuture<@Nullable Void>();
    afterWork(stream.call(this::markEnd), failure -> settle(result, failure));
    return result;
  }

  /** Blocks until the work queued so far is done. An interrupt does not end the wait. */
  public void synchronize() {
    try (CudaEvent end = stream.call(this::markEnd)) {
      end.synchronize();
    }
  }

  /**
   * Sends {@code data} as {@link Endpoint#send} does, once the work queued so far is done. Sends on
   * one stream start in order. Work queued later is not held back: leave the data unchanged until
   * the future completes. Cancelling the future before the stream is done withdraws the send.
   * Whatever the endpoint refuses fails the future.
   */
  public CompletableFuture<@Nullable Void> send(Endpoint endpoint, long tag, MemorySegment data) {
    requireNonNull(endpoint, "endpoint");
    return startAfterWork(data, alias -> endpoint.send(tag, alias));
  }

  /**
   * As {@link #send}, for {@link Endpoint#sendMessage}. The header is host memory and is copied at
   * the call.
   */
  public CompletableFuture<@Nullable Void> sendMessage(
      Endpoint endpoint, int id, MemorySegment header, MemorySegment body) {
    requireNonNull(endpoint, "endpoint");
    var headerCopy = MemorySegment.ofArray(header.toArray(ValueLayout.JAVA_BYTE));
    return startAfterWork(body, alias -> endpoint.sendMessage(id, headerCopy, alias));
  }

  /**
   * Receives as {@link Endpoint#receive(long, MemorySegment)} does, once the work queued so far,
   * which may still use the segment, is done. In all else it is like {@link #send}: queue the work
   * that needs the message when the future has completed.
   *
   * @throws IllegalArgumentException if the segment is read-only
   */
  public CompletableFuture<Received> receive(Endpoint endpoint, long tag, MemorySegment into) {
    requireNonNull(endpoint, "endpoint");
    Lease.checkWritable(into);
    return startAfterWork(into, alias -> endpoint.receive(tag, alias));
  }

  /** As {@link #receive}, for {@link RemoteRegion#get(long, MemorySegment)}. */
  public CompletableFuture<@Nullable Void> get(
      RemoteRegion region, long offset, MemorySegment into) {
    requireNonNull(region, "region");
    Lease.checkWritable(into);
    return startAfterWork(into, alias -> region.get(offset, alias));
  }

  /** As {@link #receive}, for {@link RemoteRegion#get(Ranges, MemorySegment)}. */
  public CompletableFuture<@Nullable Void> get(
      RemoteRegion region, Ranges ranges, MemorySegment local) {
    requireNonNull(region, "region");
    requireNonNull(ranges, "ranges");
    Lease.checkWritable(local);
    return startAfterWork(local, alias -> region.get(ranges, alias));
  }

  /**
   * As {@link #send}, for {@link RemoteRegion#put(long, MemorySegment)}. The region's flush and
   * close know of it only once it has started, so wait for its future first.
   */
  public CompletableFuture<@Nullable Void> put(
      RemoteRegion region, long offset, MemorySegment data) {
    requireNonNull(region, "region");
    return startAfterWork(data, alias -> region.put(offset, alias));
  }

  /**
   * As {@link #put(RemoteRegion, long, MemorySegment)}, for {@link RemoteRegion#put(Ranges,
   * MemorySegment)}.
   */
  public CompletableFuture<@Nullable Void> put(
      RemoteRegion region, Ranges ranges, MemorySegment local) {
    requireNonNull(region, "region");
    requireNonNull(ranges, "ranges");
    return startAfterWork(local, alias -> region.put(ranges, alias));
  }

  /**
   * As {@link #send}, for {@link RemoteRegion#put(Ranges, MemorySegment, long, MemorySegment)}. The
   * note is host memory and is copied at the call.
   */
  public CompletableFuture<@Nullable Void> put(
      RemoteRegion region, Ranges ranges, MemorySegment local, long tag, MemorySegment note) {
    requireNonNull(region, "region");
    requireNonNull(ranges, "ranges");
    var noteCopy = MemorySegment.ofArray(note.toArray(ValueLayout.JAVA_BYTE));
    return startAfterWork(local, alias -> region.put(ranges, alias, tag, noteCopy));
  }

  /**
   * Refuses further work without waiting; what is queued still runs. A second call does nothing.
   */
  @Override
  public void close() {
    stream.close();
  }

  private <T extends @Nullable Object> CompletableFuture<T> startAfterWork(
      MemorySegment data, Function<MemorySegment, CompletableFuture<T>> operation) {
    var result = new DeferredFuture<T>();
    try (var lease = Lease.beyondCall(data)) {
      CudaEvent end = stream.call(this::markEnd);
      Lease held = lease.share();
      afterWork(
          end,
          failure -> {
            try (held) {
              if (failure != null) {
                throw failure;
              }
              result.start(() -> held.withLiveSegment(operation));
            } catch (RuntimeException e) {
              result.fail(e);
            }
          });
    }
    return result;
  }

  private void enqueue(ToIntFunction<MemorySegment> work, String action, Lease... memory) {
    stream.run(
        handle -> {
          context.run(() -> check(work.applyAsInt(handle), action));
          if (memory.length > 0) {
            CudaEvent end = markEnd(handle);
            List<Lease> held = Stream.of(memory).map(Lease::share).toList();
            afterWork(end, _ -> held.forEach(Lease::close));
          }
        });
  }

  private CudaEvent markEnd(MemorySegment handle) {
    var end = new CudaEvent(context, Cudart.cudaEventDisableTiming());
    try {
      var mark = MemorySegment.ofAddress(end.handle());
      context.run(() -> check(Cudart.cudaEventRecord(mark, handle), "mark the stream"));
      return end;
    } catch (CudaException e) {
      end.close();
      throw e;
    }
  }

  private void afterWork(CudaEvent end, Consumer<@Nullable CudaException> next) {
    waiter.execute(
        () -> {
          CudaException failure = null;
          try (end) {
            end.synchronize();
          } catch (CudaException e) {
            failure = e;
          }
          next.accept(failure);
        });
  }

  // Not on the waiter: a continuation that waited for this stream there would wait for ever.
  private static void settle(
      CompletableFuture<@Nullable Void> result, @Nullable Throwable failure) {
    Thread.startVirtualThread(
        () -> {
          if (failure == null) {
            result.complete(null);
          } else {
            result.completeExceptionally(failure);
          }
        });
  }
}
