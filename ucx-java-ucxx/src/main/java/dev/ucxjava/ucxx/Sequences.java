package dev.ucxjava.ucxx;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import dev.ucxjava.Buffer;
import dev.ucxjava.Context;
import dev.ucxjava.Frame;
import dev.ucxjava.FrameAllocator;
import dev.ucxjava.TagMessage;
import dev.ucxjava.UcxException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;

/** Reads the runs of messages that {@code send_obj} and {@code send_multi} make. */
final class Sequences {
  /** A payload that has been claimed, and what its header said of it. */
  record Part(Frame frame, TagMessage message) {
    CompletableFuture<MemorySegment> fetch(FrameAllocator allocator) {
      return message.receive(allocatorFor(frame, allocator));
    }

    /** It must not wait for room, which the other frames of its list may be holding. */
    CompletableFuture<Buffer> fetchPooled(Context context) {
      Buffer buffer = context.allocate(frame.size());
      return Futures.attempt(() -> message.receiveInto(buffer.segment()))
          .whenComplete(
              (_, failure) -> {
                if (failure != null) {
                  buffer.close();
                }
              })
          .thenApply(_ -> buffer);
    }

    void drop() {
      message.close();
    }
  }

  private final TagInbox inbox;

  Sequences(TagInbox inbox) {
    this.inbox = inbox;
  }

  /** As for the library's own frames, the allocator is not asked for an empty one. */
  static SegmentAllocator allocatorFor(Frame frame, FrameAllocator allocator) {
    return (size, _) -> size == 0 ? Headers.zeros(0) : allocator.allocate(frame);
  }

  <T> Receipt<T> receiveObject(long tag, Function<Part, CompletableFuture<T>> fetch) {
    return inbox.receiveSeveral(
        tag,
        first ->
            readHeader(first, Long.BYTES, "send_obj")
                .thenApply(size -> new Frame(size.get(JAVA_LONG_UNALIGNED, 0), false))
                .thenCompose(frame -> claim(tag, List.of(frame))),
        parts -> fetchAll(parts, fetch, _ -> {}).thenApply(List::getFirst));
  }

  <T> CompletableFuture<List<T>> receiveMulti(
      long tag, Function<Part, CompletableFuture<T>> fetch, Consumer<T> discard) {
    return inbox.receiveSeveral(
        tag,
        first -> readFrames(tag, first, new ArrayList<>()).thenCompose(all -> claim(tag, all)),
        parts -> fetchAll(parts, fetch, discard));
  }

  private CompletableFuture<List<Frame>> readFrames(long tag, TagMessage next, List<Frame> frames) {
    return readHeader(next, Headers.MULTI_SIZE, "send_multi")
        .thenCompose(
            header ->
                Headers.readMulti(header, frames)
                    ? inbox.claim(tag).thenCompose(more -> readFrames(tag, more, frames))
                    : CompletableFuture.completedFuture(frames));
  }

  private static CompletableFuture<MemorySegment> readHeader(
      TagMessage message, int size, String call) {
    try (message) {
      if (message.size() != size) {
        throw new UcxException(
            "%s begins with %d bytes, but a message of %d came: the peer made another call"
                .formatted(call, size, message.size()));
      }
      MemorySegment header = Headers.zeros(size);
      return message.receiveInto(header).thenApply(_ -> header);
    }
  }

  private CompletableFuture<List<Part>> claim(long tag, List<Frame> frames) {
    return Futures.allOrNone(
        frames.stream()
            .map(frame -> inbox.claim(tag).thenApply(message -> new Part(frame, message)))
            .toList(),
        Part::drop);
  }

  /** Nothing is allocated on a header's word alone. */
  private static <T> CompletableFuture<List<T>> fetchAll(
      List<Part> parts, Function<Part, CompletableFuture<T>> fetch, Consumer<T> discard) {
    try {
      parts.forEach(Sequences::requireAnnouncedSize);
      return Futures.allOrNone(
          parts.stream().map(part -> Futures.attempt(() -> fetch.apply(part))).toList(), discard);
    } finally {
      parts.forEach(Part::drop);
    }
  }

  private static void requireAnnouncedSize(Part part) {
    if (part.message().size() != part.frame().size()) {
      throw new UcxException(
          "the peer announced %s bytes and sent %d: it made another call, or two at once on one tag"
              .formatted(Long.toUnsignedString(part.frame().size()), part.message().size()));
    }
  }
}
