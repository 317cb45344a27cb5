package dev.ucxjava;

import dev.ucxjava.internal.worker.EndpointCore;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * An endpoint's lists of frames: any number of segments, host and device mixed, that travel as one
 * message and keep their boundaries.
 *
 * <p>On the plain wire the peer must use this library too, and a receive matches any peer's list
 * but fails only with this endpoint, so each peer should have a tag of its own.
 */
public final class Frames extends FrameReceiver {
  private final EndpointCore core;

  Frames(EndpointCore core) {
    super(core.inbox());
    this.core = core;
  }

  /**
   * Sends the list, as {@link Endpoint#send} does one segment. It is refused, or withdrawn by a
   * cancel, only as a whole. The peer's {@code maxMessageSize} applies to each frame.
   */
  public CompletableFuture<@Nullable Void> send(long tag, List<MemorySegment> frames) {
    return core.sendFrames(tag, frames);
  }
}
