package dev.ucxjava.internal.worker;

import dev.ucxjava.Frame;
import dev.ucxjava.TagFilter;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.transfer.Dialect;
import dev.ucxjava.internal.transfer.InboundMessage;
import dev.ucxjava.internal.transfer.ReceiveOperation;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The tag receives from one peer, or from any, in each of their forms. For any thread. */
public final class Inbox {
  private final WorkerCore worker;
  private final ReceiveStarter receives;
  private final Dialect dialect;

  /** Null stands for any peer. */
  private final @Nullable Connection source;

  Inbox(WorkerCore worker, @Nullable Connection source) {
    this.worker = worker;
    this.receives = worker.receives;
    this.dialect = worker.transfers.dialect();
    this.source = source;
  }

  public <T> CompletableFuture<T> into(
      long tag, long mask, MemorySegment into, Results.Described<T> result) {
    check(tag);
    Objects.requireNonNull(into, "into");
    return receives.post(
        new ReceiveFuture.Described<>(receives, result),
        source,
        tag,
        dialect.normalMask(mask),
        into);
  }

  public <T> CompletableFuture<T> scattered(
      long tag, List<MemorySegment> into, Results.Described<T> result) {
    check(tag);
    return new ScatteringFuture<>(receives, into, result).post(source, tag);
  }

  public <T> CompletableFuture<T> pooled(long tag, Results.Pooled<T> result) {
    check(tag);
    return receives.post(
        new ReceiveFuture.Pooled<>(receives, result), source, tag, ReceiveOperation.EXACT, null);
  }

  public CompletableFuture<MemorySegment> allocated(long tag, SegmentAllocator allocator) {
    check(tag);
    return receives.post(
        new AllocatingFuture(receives, allocator), source, tag, ReceiveOperation.EXACT, null);
  }

  public <T> CompletableFuture<T> claim(TagFilter filter, Results.Claimed<T> result) {
    check(filter.tag());
    long mask = dialect.normalMask(filter.mask());
    return receives.post(
        new ReceiveFuture.Claimed<>(receives, result), source, filter.tag(), mask, null);
  }

  public <T> Optional<T> probe(TagFilter filter, Results.Described<T> result) {
    check(filter.tag());
    long mask = dialect.normalMask(filter.mask());
    return worker.driver.locked(
        () -> {
          InboundMessage message = worker.transfers.receiver().peek(source, filter.tag(), mask);
          return message == null
              ? Optional.empty()
              : Optional.of(
                  result.of(message.tag(), message.size(), EndpointCore.of(message.sender())));
        });
  }

  /** Receives a list of frames into memory from the allocator, or into the pool if that is null. */
  public <T> CompletableFuture<T> frames(
      long tag, @Nullable Function<Frame, MemorySegment> allocator, Results.Framed<T> result) {
    check(tag);
    return new FrameListFuture<>(worker, allocator, result).claim(source, tag);
  }

  public <T> CompletableFuture<T> claimFrames(long tag, Function<HeldFrames, T> result) {
    check(tag);
    return new ManifestFuture.Claim<>(worker, result).claim(source, tag);
  }

  private void check(long tag) {
    if (source == null) {
      worker.requireOpen();
    } else {
      source.requireNotReleased();
    }
    dialect.checkTag(tag);
  }
}
