package dev.ucxjava.internal.engine;

import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.memory.Payloads;
import dev.ucxjava.internal.ucx.NativeMemory;
import org.jspecify.annotations.Nullable;

/** A tag message or an active message on its way out. */
final class Send extends Operation {
  enum Form {
    TAGGED,
    SYNCHRONOUS,
    MESSAGE,
    /** Bytes of UCX's own stream. */
    STREAM,
    /** Short tag messages that have each been counted. */
    BATCH,
    /** The protocol's own: it needs no credit and is not counted. */
    CONTROL
  }

  static final int ENVELOPE_HEADER = 128;

  final Chain.Node<Send> backlogNode = new Chain.Node<>(this);

  /** Room for a short header and then a tiny body, which so need no owner. */
  final long envelope = NativeMemory.allocateZeroed(ENVELOPE_HEADER + Payloads.TINY);

  Form form = Form.TAGGED;

  /** The tag without the sender, or the user's id of an active message. */
  long label;

  int flags;
  long header;
  long headerSize;
  @Nullable MemoryOwner longHeader;
  long address;
  long size;

  /** What it adds to its connection's queue while unfinished, or 0 if it is not counted there. */
  long queuedBytes;

  Send(Engine engine) {
    super(engine);
  }

  @Override
  public boolean withdraw() {
    if (engine.managed
        && connection != null
        && backlogNode.isLinked()
        && WireFormat.isReply(label)) {
      // The peer's future must end all the same.
      engine.protocol.refuse(
          connection, label, "the reply was withdrawn while it waited for credit");
    }
    return super.withdraw();
  }

  @Override
  String describe() {
    String what =
        switch (form) {
          case TAGGED, SYNCHRONOUS -> size + " bytes " + engine.describeTag(label);
          case MESSAGE -> size + " bytes as active message " + label;
          case STREAM -> size + " bytes of the stream";
          case BATCH -> "a batch of short messages";
          case CONTROL -> "a control message";
        };
    return "send of " + what + " to " + connection;
  }

  @Override
  void succeeded(long request) {
    engine.deviceRoutes.sent(this, request);
  }

  @Override
  void leave() {
    backlogNode.unlink();
    if (queuedBytes != 0 && connection != null) {
      engine.sender.dequeue(connection, queuedBytes);
      queuedBytes = 0;
    }
  }

  @Override
  void recycle() {
    if (longHeader != null) {
      longHeader.release(engine.host);
      longHeader = null;
    }
    if (engine.isClosed() || !engine.sender.spares.keep(this)) {
      NativeMemory.free(envelope);
    }
  }
}
