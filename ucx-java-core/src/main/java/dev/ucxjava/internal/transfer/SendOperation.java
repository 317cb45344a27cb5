package dev.ucxjava.internal.transfer;

import dev.ucxjava.Delivery;
import dev.ucxjava.UcxException;
import dev.ucxjava.internal.collections.Chain;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.FlowControl;
import dev.ucxjava.internal.connection.Operation;
import dev.ucxjava.internal.connection.Operations;
import dev.ucxjava.internal.memory.Block;
import dev.ucxjava.internal.memory.BufferPool;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.memory.Payloads;
import dev.ucxjava.internal.os.NativeMemory;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A message on its way out. {@link Sender} fills it in and posts it. */
final class SendOperation extends Operation {
  private static final int ENVELOPE_HEADER = 128;

  final Chain.Node<Operation> backlogNode = new Chain.Node<>(this);

  SendForm form = SendForm.TAGGED;

  /** The tag, or the user's id of an active message. */
  long label;

  // Of an active message.
  Delivery delivery = Delivery.AUTOMATIC;

  long header;
  long headerSize;

  /** If it is deferred, its number among its connection's messages, and otherwise 0. */
  long deferredAs;

  private final Sender sender;

  /** Room for a short header and then a tiny body, which so need no owner. */
  private final long envelope = NativeMemory.allocateZeroed(ENVELOPE_HEADER + Payloads.TINY);

  private @Nullable MemoryOwner longHeader;

  /** What it adds to its connection's queue while unfinished, or 0 if it is not counted there. */
  private long queuedBytes;

  SendOperation(Operations operations, Sender sender) {
    super(operations);
    this.sender = sender;
  }

  void prepare(Connection to, SendForm form, long label, @Nullable MemoryOwner memory) {
    begin(to, memory);
    if (this.form != form) {
      this.form = form;
    }
    if (delivery != Delivery.AUTOMATIC) {
      delivery = Delivery.AUTOMATIC;
    }
    this.label = label;
    this.headerSize = 0;
    this.deferredAs = 0;
  }

  void putBody(MemorySegment data, long offset, long length) {
    size = length;
    if (memory != null) {
      address = memory.addressOf(data, offset);
    } else {
      address = envelope + ENVELOPE_HEADER;
      NativeMemory.write(data, offset, address, length);
    }
  }

  /** Makes room for a header of that size at {@link #header}. */
  void reserveHeader(long length, BufferPool pool) {
    headerSize = length;
    header = envelope;
    if (length > ENVELOPE_HEADER) {
      Block block = pool.take(length);
      longHeader = block;
      header = block.address();
    }
  }

  /** Counts it among the unfinished sends of its connection. */
  void queueAt(FlowControl flow, MemorySegment data) {
    // A handler may allocate each reply, so there the whole of it counts.
    long copied = memory == null ? 0 : isReply() ? memory.pooledBytes() : memory.copiedBytes(data);
    queuedBytes = FlowControl.SEND_OVERHEAD + headerSize + copied;
    flow.queue(queuedBytes, isReply());
  }

  boolean isReply() {
    return form == SendForm.REPLY;
  }

  void free() {
    NativeMemory.free(envelope);
  }

  /** Bytes of a stream go all the same, as the reader would take the next ones for them. */
  @Override
  public boolean withdraw() {
    if (isOfStream() && (backlogNode.isLinked() || isAwaited())) {
      letRunUnobserved();
      return true;
    }
    Connection to = connection();
    if (deferredAs != 0 && to != null) {
      sender.control(to, WireFormat.Kind.RETRACT, deferredAs, MemorySegment.NULL);
    }
    return super.withdraw();
  }

  @Override
  public String describe() {
    String what =
        switch (form) {
          case TAGGED, SYNCHRONOUS, REPLY -> size + " bytes " + sender.describeTag(label);
          case MESSAGE -> size + " bytes as active message " + label;
          case STREAM -> size + " bytes of the stream";

          case CONTROL -> "a control message";
        };
    return "send of " + what + " to " + connection();
  }

  @Override
  public String describeWait() {
    return isWaiting() ? "waiting for credit" : "waiting for the peer to take it";
  }

  @Override
  public boolean isListed() {
    return form != SendForm.CONTROL;
  }

  @Override
  protected void leave() {
    backlogNode.unlink();
    Connection to = connection();
    if (queuedBytes != 0 && to != null) {
      to.sendEnded(queuedBytes, isReply());
      queuedBytes = 0;
      UcxException failure = failure();
      if (failure != null && isOfStream() && to.takesSends()) {
        to.lose(failure.status().code(), "a part of its stream could not be sent");
      }
    }
  }

  @Override
  protected void recycle() {
    if (longHeader != null) {
      operations.release(longHeader);
      longHeader = null;
    }
    sender.keep(this);
  }

  boolean isOfStream() {
    return form == SendForm.STREAM || sender.isStreamTag(form, label);
  }
}
