package dev.ucxjava;

import dev.ucxjava.internal.engine.Connection;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Receives the lists that {@link Frames#send} sends. All methods are for any thread, and follow the
 * rules that {@link Worker} gives for futures.
 *
 * <p>A tag carries either lists or ordinary messages. An ordinary message that matches here is
 * dropped, and fails the future.
 */
public sealed class FrameReceiver permits Frames {
  final WorkerCore core;

  private final @Nullable Connection source;

  FrameReceiver(WorkerCore core, @Nullable Connection source) {
    this.core = core;
    this.source = source;
  }

  /** Receives the next list with that tag into pooled host memory. The caller closes the list. */
  public final CompletableFuture<FrameList> receive(long tag) {
    return new FrameListFuture(core, null).claim(source, checked(tag));
  }

  /**
   * Receives the next list with that tag into memory from the allocator, which is called like a
   * continuation. If it throws, the future fails with that and the list is dropped; {@link #claim}
   * allows a second try.
   */
  public final CompletableFuture<FrameList> receive(long tag, FrameAllocator allocator) {
    Objects.requireNonNull(allocator, "allocator");
    return new FrameListFuture(core, allocator).claim(source, checked(tag));
  }

  /** Takes the next list with that tag, and learns of its frames without fetching them. */
  public final CompletableFuture<IncomingFrames> claim(long tag) {
    return new ManifestFuture.Claim(core).claim(source, checked(tag));
  }

  final long checked(long tag) {
    if (source == null) {
      core.requireOpen();
    } else {
      source.requireNotReleased();
    }
    core.limits.checkTag(tag);
    return tag;
  }
}
