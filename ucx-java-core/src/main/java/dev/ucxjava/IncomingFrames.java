package dev.ucxjava;

import dev.ucxjava.internal.worker.HeldFrames;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * A list of frames that has been claimed, but not yet fetched. Any thread may receive it, once;
 * until then, or its close, it counts against its sender's credit.
 */
public final class IncomingFrames implements AutoCloseable {
  private final HeldFrames held;

  IncomingFrames(HeldFrames held) {
    this.held = held;
  }

  /** The size and place of each frame. */
  public List<Frame> frames() {
    return held.frames();
  }

  /** Who sent it; empty on the plain wire. */
  public Optional<Endpoint> sender() {
    return Endpoint.of(held.sender());
  }

  /**
   * Receives all frames into pooled host memory. The caller closes the list.
   *
   * @throws IllegalStateException if it has been received or closed
   */
  public CompletableFuture<FrameList> receive() {
    return held.receive(null, FrameList::new);
  }

  /**
   * Receives all frames into memory from the allocator, which is called on this thread. If it
   * throws, or gives unusable memory, the future fails and the list can still be received.
   *
   * @throws IllegalStateException if it has been received or closed
   */
  public CompletableFuture<FrameList> receive(FrameAllocator allocator) {
    return held.receive(Objects.requireNonNull(allocator, "allocator")::allocate, FrameList::new);
  }

  /** Throws the frames away, unless they are being or have been received. */
  @Override
  public void close() {
    held.drop();
  }

  @Override
  public String toString() {
    return "IncomingFrames[" + frames().size() + " frames]";
  }
}
