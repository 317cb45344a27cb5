package dev.ucxjava.internal.remote;

import dev.ucxjava.UcxException;
import dev.ucxjava.internal.collections.Chain;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.FlowControl;
import dev.ucxjava.internal.connection.Operation;
import dev.ucxjava.internal.connection.Operations;
import dev.ucxjava.internal.lane.RemoteMemory;
import dev.ucxjava.internal.memory.Block;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.memory.Payloads;
import dev.ucxjava.internal.memory.RangeTable;
import dev.ucxjava.internal.os.NativeMemory;
import java.lang.foreign.MemorySegment;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One operation on a peer's region. */
public final class RegionOperation extends Operation {
  enum Form {
    PUT,
    GET,
    ATOMIC,
    FLUSH,
    FENCE,

    /** As a flush, but it leaves the failures of earlier operations for a real one to report. */
    ARRIVAL
  }

  /** Where an atomic's old value arrives. Its operand comes before. */
  private static final int REPLY = Long.BYTES;

  /** Its place among its region's operations. */
  final Chain.Node<RegionOperation> orderNode = new Chain.Node<>(this);

  Form form = Form.PUT;

  /** Its number in the order of its region, or 0 until it is started. */
  long number;

  private final Imports imports;

  /** Room for a tiny payload, which so needs no owner, or for an atomic's values. */
  private final long scratch = NativeMemory.allocateZeroed(Payloads.TINY);

  private @Nullable ImportedRegion region;
  private @Nullable AtomicRequest request;
  private @Nullable MemorySegment copyTarget;

  /** What its user gave, and what the lane is given, if it moves a list of ranges. */
  private @Nullable RangeTable givenRanges;

  private @Nullable RangeTable ranges;

  /** Whether the owner has been asked to carry out this atomic. */
  private boolean asked;

  private long offset;
  private long copiedBytes;
  private long queuedBytes;

  RegionOperation(Operations operations, Imports imports) {
    super(operations);
    this.imports = imports;
  }

  /** The value that an atomic found. Of a 32-bit one only the low half counts. */
  public long fetched() {
    return NativeMemory.getLong(scratch + REPLY);
  }

  @Override
  public boolean withdraw() {
    return !asked && super.withdraw();
  }

  @Override
  public String describe() {
    String what = form.name().toLowerCase(Locale.ROOT);
    String bytes = ranges != null ? ranges.toString() : size + " bytes at offset " + offset;
    return (isBarrier() ? what : what + " of " + bytes) + " in " + region;
  }

  @Override
  public String describeWait() {
    return isWaiting() ? "waiting for the owner or for earlier operations" : super.describeWait();
  }

  void prepare(
      ImportedRegion region, Form form, long offset, long size, @Nullable MemoryOwner memory) {
    begin(region.connection, memory);
    this.region = region;
    this.form = form;
    this.offset = offset;
    this.size = size;
    this.address = scratch;
    this.number = 0;
    this.asked = false;
    this.copiedBytes = 0;
  }

  void readFrom(MemorySegment data) {
    if (memory != null) {
      locate(memory, data);
    } else {
      NativeMemory.write(data, 0, scratch, size);
    }
  }

  /** The memory is the segment's own, a block that stands in for it, or none if it is tiny. */
  void writeTo(MemorySegment into) {
    if (memory != null) {
      locate(memory, into);
    }
    copyTarget = memory == null || copiedBytes > 0 ? into : null;
  }

  void useRanges(RangeTable given, MemorySegment local) {
    locate(Objects.requireNonNull(memory), local);
    givenRanges = given;
    ranges = copiedBytes > 0 ? given.packedLocally() : given;
    copyTarget = copiedBytes > 0 && form == Form.GET ? local : null;
  }

  void operateWith(AtomicRequest request) {
    this.request = request;
  }

  /** Ends an atomic that the lane had no part in. */
  void answered(long old) {
    NativeMemory.putLong(scratch + REPLY, old);
    finish(null);
  }

  boolean isBarrier() {
    return form == Form.FLUSH || form == Form.FENCE || form == Form.ARRIVAL;
  }

  void post(RemoteMemory remote) {
    if (form == Form.ATOMIC) {
      postAtomic(remote, Objects.requireNonNull(request));
      return;
    }
    int status;
    try {
      if (ranges == null || size == 0) {
        status = form == Form.PUT ? remote.put(this, offset) : remote.get(this, offset);
      } else {
        status = form == Form.PUT ? remote.putRanges(this, ranges) : remote.getRanges(this, ranges);
      }
    } catch (UcxException e) {
      finish(new UcxException(describe() + " failed: " + e.getMessage(), e.status()));
      return;
    }
    posted(status);
  }

  /** Counts it like an unfinished send. */
  void countAsQueued() {
    Connection owner = region().connection;
    queuedBytes = FlowControl.SEND_OVERHEAD + copiedBytes;
    owner.flow().queue(queuedBytes, false);
  }

  void free() {
    NativeMemory.free(scratch);
  }

  /** Copies here, under the lock, so that a flush cannot end before an earlier get's bytes show. */
  @Override
  protected void succeeded() {
    if (copyTarget != null) {
      try {
        if (givenRanges != null) {
          givenRanges.scatter(address, copyTarget);
        } else if (size > 0) {
          NativeMemory.read(address, copyTarget, size);
        }
      } catch (IllegalStateException expected) {
        // Its arena was closed meanwhile, so nobody can miss the bytes.
      }
    }
  }

  @Override
  protected boolean endsUnobserved() {
    return form == Form.PUT || form == Form.FLUSH;
  }

  @Override
  protected void leave() {
    copyTarget = null;
    if (queuedBytes != 0) {
      Connection owner = region().connection;

      owner.sendEnded(queuedBytes, false);
      queuedBytes = 0;
    }
    region().left(this);
  }

  @Override
  protected void recycle() {
    region().disposed();
    givenRanges = null;
    ranges = null;
    region = null;
    imports.keep(this);
  }

  private void postAtomic(RemoteMemory remote, AtomicRequest atomic) {
    Leasing.AtomicsBy by = imports.leasing.atomicsOn(remote);
    if (by == Leasing.AtomicsBy.LANE) {
      // Every platform that the library runs on is little-endian, so a long serves both widths.
      NativeMemory.putLong(scratch, atomic.operand());
      NativeMemory.putLong(scratch + REPLY, atomic.replacement());
      posted(remote.atomic(this, atomic.operation(), offset));
    } else if (by == Leasing.AtomicsBy.PROCESSOR) {
      answered(atomic.applyAt(remote.mappedAt()));
    } else {
      asked = true;
      enlist();
      region().ask(this, atomic);
    }
  }

  private void locate(MemoryOwner owner, MemorySegment segment) {
    address = owner.addressOf(segment, 0);
    copiedBytes = owner instanceof Block block && block.isCopyOf(segment) ? block.capacity() : 0;
  }

  private ImportedRegion region() {
    return Objects.requireNonNull(region);
  }
}
