package dev.ucxjava.internal.memory;

import dev.ucxjava.internal.os.NativeMemory;
import dev.ucxjava.internal.ucx.IoVectors;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Several segments as one buffer of UCX's. Each follows the memory rules by itself, and neighbours
 * that have to be copied share a block.
 */
public final class Scattered extends MemoryOwner {
  /** Segments whose bytes, one after the other, a block stands in for. */
  private record Run(List<MemorySegment> segments, long start, Block block) {}

  private final Payloads payloads;
  private final List<MemorySegment> segments;
  private final List<MemoryOwner> owners = new ArrayList<>();
  private final List<Run> runs = new ArrayList<>();

  /** Not in a pooled block, where a stale segment of the user's could redirect UCX's writes. */
  private final long vector;

  private long size;

  private Scattered(Payloads payloads, List<MemorySegment> segments) {
    super(MemoryKind.SCATTERED);
    this.payloads = payloads;
    this.segments = segments;
    this.vector = IoVectors.allocate(segments.size());
  }

  /** Retains the segments' memory, or copies of their bytes. */
  public static Scattered forSending(Payloads payloads, List<MemorySegment> segments) {
    return new Scattered(payloads, List.copyOf(segments)).build(true);
  }

  /** Retains the segments' memory, or blocks for {@link #copyOut} to copy from. */
  public static Scattered forReceiving(Payloads payloads, List<MemorySegment> segments) {
    return new Scattered(payloads, List.copyOf(segments)).build(false);
  }

  /** The bytes of all segments together. */
  public long size() {
    return size;
  }

  /** Brings a message of that size to the segments that UCX could not write to. */
  public void copyOut(long messageSize) {
    for (Run run : runs) {
      long offset = 0;
      for (MemorySegment segment : run.segments) {
        long length = Math.clamp(messageSize - run.start - offset, 0, segment.byteSize());
        payloads.copyOut(run.block.segment(offset + length).asSlice(offset), segment);
        offset += length;
      }
    }
  }

  @Override
  public Origin origin() {
    boolean allOwn = owners.stream().allMatch(owner -> owner.origin() == Origin.OWN);
    return allOwn ? Origin.OWN : Origin.FOREIGN;
  }

  @Override
  public long addressOf(MemorySegment segment, long offset) {
    return vector;
  }

  @Override
  public long count(long length) {
    return owners.size();
  }

  @Override
  public long copiedBytes(MemorySegment data) {
    return runs.stream().mapToLong(run -> run.block.capacity()).sum();
  }

  @Override
  public long pooledBytes() {
    return owners.stream().mapToLong(MemoryOwner::pooledBytes).sum();
  }

  @Override
  public boolean isClosed() {
    return segments.stream().anyMatch(segment -> !segment.scope().isAlive());
  }

  @Override
  protected void free() {
    free(Runnable::run);
  }

  @Override
  void free(Executor later) {
    NativeMemory.free(vector);
    Iterator<MemoryOwner> rest = owners.iterator();
    try {
      while (rest.hasNext()) {
        rest.next().release(later);
      }
    } catch (RuntimeException | Error e) {
      releaseAfter(e, rest, later);
      throw e;
    }
  }

  private Scattered build(boolean sending) {
    try {
      List<MemorySegment> toCopy = new ArrayList<>();
      for (MemorySegment segment : segments) {
        MemoryOwner owner = pin(segment, sending);
        if (owner == null) {
          toCopy.add(segment);
        } else {
          addBehindRun(toCopy, sending, segment, owner);
        }
      }
      addRun(toCopy, sending);
      return this;
    } catch (RuntimeException | Error e) {
      release();
      throw e;
    }
  }

  private @Nullable MemoryOwner pin(MemorySegment segment, boolean sending) {
    long length = segment.byteSize();
    if (length == 0) {
      return null;
    }
    MemoryOwner owner =
        sending ? payloads.pin(segment, 0, length) : payloads.forReceiving(segment, 0, length);
    if (owner != null && owner.kind().isOnDevice()) {
      owner.release();
      throw new IllegalArgumentException(
          "scatter and gather are for host memory; send device memory alone, or as frames");
    }
    return owner;
  }

  private void addBehindRun(
      List<MemorySegment> toCopy, boolean sending, MemorySegment segment, MemoryOwner owner) {
    try {
      addRun(toCopy, sending);
    } catch (RuntimeException | Error e) {
      owner.release();
      throw e;
    }
    add(owner, segment.address(), segment.byteSize());
  }

  /** Gives the listed segments one block, and empties the list. */
  private void addRun(List<MemorySegment> toCopy, boolean sending) {
    List<MemorySegment> members = toCopy.stream().filter(each -> each.byteSize() > 0).toList();
    toCopy.clear();
    if (members.isEmpty()) {
      return;
    }
    long length = members.stream().mapToLong(MemorySegment::byteSize).sum();
    Block block = payloads.pool().takeWithinLimit(length);
    runs.add(new Run(members, size, block));
    add(block, block.address(), length);
    if (sending) {
      MemorySegment rest = block.segment(length);
      for (MemorySegment member : members) {
        rest = rest.copyFrom(member).asSlice(member.byteSize());
      }
      payloads.countCopy(length);
    }
  }

  private void add(MemoryOwner owner, long address, long length) {
    IoVectors.set(vector, owners.size(), address, length);
    owners.add(owner);
    size += length;
  }
}
