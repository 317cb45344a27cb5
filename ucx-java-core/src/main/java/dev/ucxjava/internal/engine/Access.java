package dev.ucxjava.internal.engine;

import dev.ucxjava.AtomicOperation;
import dev.ucxjava.UcxException;
import dev.ucxjava.internal.memory.Block;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.memory.Payloads;
import dev.ucxjava.internal.ucx.BufferType;
import dev.ucxjava.internal.ucx.NativeMemory;
import dev.ucxjava.internal.ucx.Status;
import dev.ucxjava.internal.ucx.UcpRemoteKey;
import java.lang.foreign.MemorySegment;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One operation on a peer's region. */
public final class Access extends Operation {
  enum Form {
    PUT,
    GET,
    ATOMIC,
    FLUSH,
    FENCE
  }

  /** Where an atomic's old value arrives. Its operand comes before. */
  private static final int REPLY = Long.BYTES;

  /** Its place among its attachment's operations. */
  final Chain.Node<Access> orderNode = new Chain.Node<>(this);

  /** Room for a tiny payload, which so needs no owner, or for an atomic's values. */
  final long scratch = NativeMemory.allocateZeroed(Payloads.TINY);

  Form form = Form.PUT;

  /** Its number in the order of its attachment, or 0 until it is started. */
  long number;

  private @Nullable Attachment attachment;
  private @Nullable AtomicRequest request;
  private @Nullable MemorySegment copyTarget;

  /** Whether the owner has been asked to carry out this atomic. */
  private boolean asked;

  private long offset;
  private long size;
  private long buffer;
  private long copiedBytes;
  private long queuedBytes;

  Access(Engine engine) {
    super(engine);
  }

  /** The value that an atomic found. Of a 32-bit one only the low half counts. */
  public long fetched() {
    return NativeMemory.getLong(scratch + REPLY);
  }

  void prepare(
      Attachment attachment, Form form, long offset, long size, @Nullable MemoryOwner memory) {
    begin(attachment.connection, memory);
    this.attachment = attachment;
    this.form = form;
    this.offset = offset;
    this.size = size;
    this.buffer = scratch;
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

  void operateWith(AtomicRequest request) {
    this.request = request;
  }

  /** Ends an atomic that UCX had no part in. */
  void answered(long old) {
    NativeMemory.putLong(scratch + REPLY, old);
    finish(null);
  }

  @Override
  public boolean withdraw() {
    return !asked && super.withdraw();
  }

  boolean isBarrier() {
    return form == Form.FLUSH || form == Form.FENCE;
  }

  void post(UcpRemoteKey key) {
    long remote = attachment().key.address() + offset;
    if (form == Form.ATOMIC) {
      postAtomic(key, Objects.requireNonNull(request), remote);
      return;
    }
    BufferType type = memory == null ? BufferType.HOST : memory.kind().bufferType();
    if (attachment().connection.onRdma && !handOver()) {
      return;
    }
    long local = handover == null ? buffer : handover.address();
    type = handover == null ? type : handover.type();
    int slot = engine.requests.nextSlot();
    long result =
        form == Form.PUT
            ? key.put(local, size, remote, type, slot)
            : key.get(local, size, remote, type, slot);
    if (result == Status.OK) {
      succeeded(0);
    }
    posted(result);
  }

  /** Counts it like an unfinished send. The answer to a get keeps heartbeats waiting, too. */
  void countAsQueued() {
    Connection owner = attachment().connection;
    queuedBytes = Sender.OVERHEAD + copiedBytes;
    owner.flow.queuedBytes += queuedBytes;
    owner.unfinishedSends++;
    owner.liveness.bytesUnderWay += form == Form.GET ? size : 0;
  }

  /** Copies here, under the lock, so that a flush cannot end before an earlier get's bytes show. */
  @Override
  void succeeded(long handle) {
    if (handover != null && form == Form.GET && handover.address() != buffer) {
      NativeMemory.copy(handover.address(), buffer, size);
    }
    if (copyTarget != null) {
      try {
        NativeMemory.read(buffer, copyTarget, size);
      } catch (IllegalStateException expected) {
        // Its arena was closed meanwhile, so nobody can miss the bytes.
      }
    }
  }

  @Override
  String describe() {
    String what = form.name().toLowerCase(Locale.ROOT);
    return (isBarrier() ? what : what + " of " + size + " bytes at offset " + offset)
        + " in "
        + attachment;
  }

  @Override
  boolean endsUnobserved() {
    return form == Form.PUT || form == Form.FLUSH;
  }

  @Override
  void leave() {
    copyTarget = null;
    if (queuedBytes != 0) {
      Connection owner = attachment().connection;
      owner.liveness.bytesUnderWay -= form == Form.GET ? size : 0;
      engine.sender.dequeue(owner, queuedBytes);
      queuedBytes = 0;
    }
    attachment().left(this);
  }

  @Override
  void recycle() {
    attachment().disposed();
    attachment = null;
    if (engine.isClosed() || !engine.attachments.spares.keep(this)) {
      NativeMemory.free(scratch);
    }
  }

  /**
   * Since UCX 1.16 its atomics do not work together with failure detection. So the processor does
   * them wherever the region is mapped: here if possible, or else at its owner.
   */
  private void postAtomic(UcpRemoteKey key, AtomicRequest atomic, long remote) {
    // Debian 12's UCX 1.13 is miscompiled: on mapped memory its and, or and xor lose their operand.
    boolean distrusted = engine.hasOldProtocols && attachment().mappedAt != 0;
    if (engine.attachments.usesUcxAtomics() && !distrusted) {
      // Every platform that the library runs on is little-endian, so a long serves both widths.
      NativeMemory.putLong(scratch, atomic.operand());
      NativeMemory.putLong(scratch + REPLY, atomic.replacement());
      AtomicOperation operation = atomic.operation();
      int slot = engine.requests.nextSlot();
      posted(
          operation == null
              ? key.compareAndSwap(atomic.width(), scratch, scratch + REPLY, remote, slot)
              : key.update(operation, atomic.width(), scratch, scratch + REPLY, remote, slot));
    } else if (attachment().mappedAt != 0) {
      answered(atomic.applyAt(attachment().mappedAt));
    } else {
      asked = true;
      enlist();
      attachment().ask(this, atomic);
    }
  }

  /** Readies the buffer for RDMA, or fails this operation alone and returns false. */
  private boolean handOver() {
    try {
      handover =
          form == Form.PUT
              ? engine.handovers.forPut(memory, buffer, size)
              : engine.handovers.forGet(memory, buffer, size);
      return true;
    } catch (UcxException e) {
      finish(new UcxException(describe() + " failed: " + e.getMessage(), e.status()));
      return false;
    }
  }

  private void locate(MemoryOwner owner, MemorySegment segment) {
    buffer = owner.addressOf(segment, 0);
    copiedBytes = owner instanceof Block block && block.isCopyOf(segment) ? block.capacity() : 0;
  }

  private Attachment attachment() {
    return Objects.requireNonNull(attachment);
  }
}
