package dev.ucxjava.cuda;

import static dev.ucxjava.cuda.CudaCalls.addressResult;
import static dev.ucxjava.cuda.CudaCalls.check;
import static dev.ucxjava.cuda.CudaCalls.intResult;

import dev.ucxjava.cuda.internal.bindings.cudart.Cudart;
import java.lang.foreign.MemorySegment;
import java.time.Duration;

/**
 * A point in a stream's work, set by {@link CudaStream#record}. Safe for any thread. Its methods
 * throw {@link CudaException} when CUDA fails, and {@link IllegalStateException} once it is closed.
 */
public final class CudaEvent implements AutoCloseable {
  private static final double NANOS_PER_MILLI = 1e6;

  private final DeviceContext context;
  private final NativeHandle event;

  CudaEvent(DeviceContext context) {
    this(context, 0);
  }

  CudaEvent(DeviceContext context, int flags) {
    this.context = context;
    // A thread that waits for the event sleeps, where by default it would spin.
    int allFlags = flags | Cudart.cudaEventBlockingSync();
    long handle =
        context.call(
            () ->
                addressResult(
                    result -> Cudart.cudaEventCreateWithFlags(result, allFlags),
                    "create an event"));
    event = new NativeHandle("event", handle, this::destroy);
  }

  /** Returns the {@code cudaEvent_t}, for other libraries. It is valid until {@link #close}. */
  public long handle() {
    return event.call(MemorySegment::address);
  }

  /** Returns whether the stream has passed the event; true if it was never recorded. */
  public boolean isDone() {
    return event.call(handle -> context.call(() -> query(handle)));
  }

  /** Blocks until the stream has passed the event. An interrupt does not end the wait. */
  public void synchronize() {
    event.run(
        handle -> context.run(() -> check(Cudart.cudaEventSynchronize(handle), "finish GPU work")));
  }

  /** Returns the device's time from {@code start} to this event. Both must be recorded and done. */
  public Duration elapsedSince(CudaEvent start) {
    float millis = event.call(end -> start.event.call(begin -> elapsedMillis(begin, end)));
    return Duration.ofNanos(Math.round(millis * NANOS_PER_MILLI));
  }

  /** Destroys the event without waiting for it. A second call does nothing. */
  @Override
  public void close() {
    event.close();
  }

  NativeHandle nativeHandle() {
    return event;
  }

  private float elapsedMillis(MemorySegment begin, MemorySegment end) {
    return Float.intBitsToFloat(
        context.call(
            () ->
                intResult(
                    result -> Cudart.cudaEventElapsedTime(result, begin, end), "time two events")));
  }

  private static boolean query(MemorySegment handle) {
    int status = Cudart.cudaEventQuery(handle);
    if (status == Cudart.cudaErrorNotReady()) {
      return false;
    }
    check(status, "query an event");
    return true;
  }

  private void destroy(MemorySegment handle) {
    context.run(() -> check(Cudart.cudaEventDestroy(handle), "destroy an event"));
  }
}
