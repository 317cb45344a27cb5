package dev.ucxjava.internal.worker;

import dev.ucxjava.Frame;
import dev.ucxjava.internal.stream.Manifest;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A list of frames that has been claimed, and that can be fetched or dropped once. */
public final class HeldFrames {
  final Manifest manifest;

  private final WorkerCore worker;
  private final AtomicBoolean held = new AtomicBoolean(true);

  HeldFrames(WorkerCore worker, Manifest manifest) {
    this.worker = worker;
    this.manifest = manifest;
  }

  public List<Frame> frames() {
    return manifest.frames();
  }

  public @Nullable EndpointCore sender() {
    return EndpointCore.of(worker.transfers.dialect().asSender(manifest.from()));
  }

  /** Receives the frames into memory from the allocator, or into the pool if that is null. */
  public <T> CompletableFuture<T> receive(
      @Nullable Function<Frame, MemorySegment> allocator, Results.Framed<T> result) {
    requireHeld(held.get());
    return new FrameListFuture<>(worker, allocator, result).fetch(this);
  }

  /** Throws the frames away, unless they are being or have been received. */
  public void drop() {
    if (held.getAndSet(false)) {
      worker.driver.runLocked(() -> worker.parts.frames().drop(manifest));
    }
  }

  /** Returns false if it has been received or dropped. Called under the lock. */
  boolean putBack() {
    boolean wasHeld = held.getAndSet(false);
    if (wasHeld) {
      worker.parts.frames().putBack(manifest);
    }
    return wasHeld;
  }

  void take() {
    requireHeld(held.getAndSet(false));
  }

  private static void requireHeld(boolean held) {
    if (!held) {
      throw new IllegalStateException("the frames have already been received or closed");
    }
  }
}
