package dev.ucxjava;

import dev.ucxjava.internal.engine.Connection;
import dev.ucxjava.internal.engine.FrameLists;
import dev.ucxjava.internal.memory.Part;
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
  private final Connection connection;

  Frames(WorkerCore core, Connection connection) {
    super(core, connection);
    this.connection = connection;
  }

  /**
   * Sends the list, as {@link Endpoint#send} does one segment. It is refused, or withdrawn by a
   * cancel, only as a whole. The peer's {@code maxMessageSize} applies to each frame.
   */
  public CompletableFuture<@Nullable Void> send(long tag, List<MemorySegment> frames) {
    checked(tag);
    FrameLists lists = core.engine.frames;
    long frameTag = lists.nextFrameTag();
    List<Part> parts = lists.partsOf(frameTag, List.copyOf(frames));
    return core.locked(() -> core.futureOf(lists.send(connection, tag, frameTag, parts)));
  }
}
