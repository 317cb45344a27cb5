package dev.ucxjava;

import dev.ucxjava.internal.worker.EndpointCore;
import dev.ucxjava.internal.worker.HeldMessage;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A tag message that has been claimed, so that no receive can match it, but not yet fetched. Any
 * thread may receive it, once; until then, or its close, it counts against its sender's credit.
 */
public final class TagMessage implements AutoCloseable {
  private final HeldMessage held;
  private final long tag;
  private final Optional<Endpoint> sender;

  TagMessage(HeldMessage held, long tag, @Nullable EndpointCore sender) {
    this.held = held;
    this.tag = tag;
    this.sender = Endpoint.of(sender);
  }

  /** Its tag. */
  public long tag() {
    return tag;
  }

  /** Its size, in bytes. */
  public long size() {
    return held.size();
  }

  /** Who sent it; empty on the plain wire. */
  public Optional<Endpoint> sender() {
    return sender;
  }

  /** As {@link ActiveMessage#receiveInto(MemorySegment)}. */
  public CompletableFuture<@Nullable Void> receiveInto(MemorySegment into) {
    return held.receiveInto(into);
  }

  /** As {@link ActiveMessage#receiveInto(List)}. */
  public CompletableFuture<@Nullable Void> receiveInto(List<MemorySegment> into) {
    return held.receiveInto(into);
  }

  /** As {@link ActiveMessage#receive()}. */
  public CompletableFuture<Buffer> receive() {
    return held.receivePooled(Buffer::received);
  }

  /** As {@link ActiveMessage#receive(SegmentAllocator)}. */
  public CompletableFuture<MemorySegment> receive(SegmentAllocator allocator) {
    return held.receive(allocator);
  }

  /** Throws the message away, unless it is being or has been received. */
  @Override
  public void close() {
    held.drop();
  }

  @Override
  public String toString() {
    return "TagMessage[tag 0x" + Long.toHexString(tag) + ", " + size() + " bytes]";
  }
}
