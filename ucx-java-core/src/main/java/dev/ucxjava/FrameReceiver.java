package dev.ucxjava;

import dev.ucxjava.internal.worker.Inbox;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;

/**
 * Receives the lists that {@link Frames#send} sends. All methods are for any thread, and follow the
 * rules that {@link Worker} gives for futures.
 *
 * <p>A tag carries either lists or ordinary messages. An ordinary message that matches here is
 * dropped, and fails the future.
 */
public sealed class FrameReceiver permits Frames {
  private final Inbox inbox;

  FrameReceiver(Inbox inbox) {
    this.inbox = inbox;
  }

  /** Receives the next list with that tag into pooled host memory. The caller closes the list. */
  public final CompletableFuture<FrameList> receive(long tag) {
    return inbox.frames(tag, null, FrameList::new);
  }

  /**
   * Receives the next list with that tag into memory from the allocator, which is called like a
   * continuation. If it throws, the future fails with that and the list is dropped; {@link #claim}
   * allows a second try.
   */
  public final CompletableFuture<FrameList> receive(long tag, FrameAllocator allocator) {
    return inbox.frames(
        tag, Objects.requireNonNull(allocator, "allocator")::allocate, FrameList::new);
  }

  /** Takes the next list with that tag, and learns of its frames without fetching them. */
  public final CompletableFuture<IncomingFrames> claim(long tag) {
    return inbox.claimFrames(tag, IncomingFrames::new);
  }
}
