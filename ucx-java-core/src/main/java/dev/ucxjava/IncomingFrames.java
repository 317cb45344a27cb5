package dev.ucxjava;

import dev.ucxjava.internal.engine.Manifest;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * A list of frames that has been claimed, but not yet fetched. Any thread may receive it, once;
 * until then, or its close, it counts against its sender's credit.
 */
public final class IncomingFrames implements AutoCloseable {
  final Manifest manifest;

  private final WorkerCore core;
  private final AtomicBoolean held = new AtomicBoolean(true);

  IncomingFrames(WorkerCore core, Manifest manifest) {
    this.core = core;
    this.manifest = manifest;
  }

  /** The size and place of each frame. */
  public List<Frame> frames() {
    return manifest.frames();
  }

  /** Who sent it; empty on the plain wire. */
  public Optional<Endpoint> sender() {
    return core.limits.isManaged() ? WorkerCore.endpointOf(manifest.from()) : Optional.empty();
  }

  /**
   * Receives all frames into pooled host memory. The caller closes the list.
   *
   * @throws IllegalStateException if it has been received or closed
   */
  public CompletableFuture<FrameList> receive() {
    requireHeld(held.get());
    return new FrameListFuture(core, null).fetch(this);
  }

  /**
   * Receives all frames into memory from the allocator, which is called on this thread. If it
   * throws, or gives unusable memory, the future fails and the list can still be received.
   *
   * @throws IllegalStateException if it has been received or closed
   */
  public CompletableFuture<FrameList> receive(FrameAllocator allocator) {
    requireHeld(held.get());
    return new FrameListFuture(core, Objects.requireNonNull(allocator, "allocator")).fetch(this);
  }

  /** Throws the frames away, unless they are being or have been received. */
  @Override
  public void close() {
    if (held.getAndSet(false)) {
      core.runLocked(() -> core.engine.frames.drop(manifest));
    }
  }

  @Override
  public String toString() {
    return "IncomingFrames[" + frames().size() + " frames]";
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
