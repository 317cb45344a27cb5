package dev.ucxjava.internal.transfer;

import dev.ucxjava.BackPressureException;
import dev.ucxjava.Delivery;
import dev.ucxjava.MessageTooLargeException;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.collections.Spares;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.Credit;
import dev.ucxjava.internal.connection.FlowControl;
import dev.ucxjava.internal.connection.LaneCall;
import dev.ucxjava.internal.connection.Operation;
import dev.ucxjava.internal.connection.Operations;
import dev.ucxjava.internal.connection.Outcome;
import dev.ucxjava.internal.lane.Arrivals.Standing;
import dev.ucxjava.internal.lane.Gathering;
import dev.ucxjava.internal.lane.Lane;
import dev.ucxjava.internal.lane.LaneStatus;
import dev.ucxjava.internal.memory.BufferPool;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.memory.Part;
import dev.ucxjava.internal.memory.Payloads;
import dev.ucxjava.internal.memory.Scattered;
import dev.ucxjava.internal.os.NativeMemory;
import dev.ucxjava.internal.transfer.WireFormat.Kind;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The way out: posts messages to their lanes, or queues them until there is credit.
 *
 * <p>Each method takes over the reference to {@code memory}, which is what {@link
 * Payloads#forSending} returned for the same bytes.
 */
public final class Sender {
  /** Fits a slot of a shared-memory queue, which is as much as a lane takes within the call. */
  private static final long SHORT = 88;

  private final Operations operations;
  private final Dialect dialect;
  private final BufferPool pool;
  private final Spares<SendOperation> spares = new Spares<>();
  private final long shortBytes =
      NativeMemory.allocateZeroed(Lane.HEADROOM + SHORT) + Lane.HEADROOM;
  private final Spares<SendBatch> spareBatches = new Spares<>();
  private final SentAtOnce sentAtOnce;

  /** A short send is over before anybody sees it, so one object stands for all of them. */
  private static final class SentAtOnce extends Operation {
    SentAtOnce(Operations operations) {
      super(operations);
    }

    Operation count(Connection to, long headerSize, long length) {
      countWhole(to, headerSize, length);
      concern(to);
      return this;
    }

    @Override
    public String describe() {
      return "short send to " + connection();
    }
  }

  public Sender(Operations operations, Dialect dialect, BufferPool pool) {
    this.operations = operations;
    this.dialect = dialect;
    this.pool = pool;
    this.sentAtOnce = new SentAtOnce(operations);
  }

  /** Sends a tag message. */
  public Operation tagged(
      Connection to,
      long tag,
      MemorySegment data,
      long offset,
      long size,
      @Nullable MemoryOwner memory) {
    return withTag(to, SendForm.TAGGED, tag, data, offset, size, memory);
  }

  Operation reply(
      Connection to,
      long tag,
      MemorySegment data,
      long offset,
      long size,
      @Nullable MemoryOwner memory) {
    return withTag(to, SendForm.REPLY, tag, data, offset, size, memory);
  }

  /** Sends a reply that has waited for its copy. A close that has begun since is waiting for it. */
  Operation delayedReply(Connection to, long tag, Scattered copy) {
    SendOperation send = prepare(to, SendForm.REPLY, tag, copy);
    send.putBody(MemorySegment.NULL, 0, copy.size());
    return to.isDraining() && copy.size() <= to.flow().peerMaxMessageSize()
        ? postOrQueue(to, send, MemorySegment.NULL)
        : start(to, send, MemorySegment.NULL, true);
  }

  private Operation withTag(
      Connection to,
      SendForm form,
      long tag,
      MemorySegment data,
      long offset,
      long size,
      @Nullable MemoryOwner memory) {
    if (memory == null && mayGoShort(to, 0, size)) {
      NativeMemory.write(data, offset, shortBytes, size);
      Lane lane = to.lane();
      Gathering gathering = lane.gathering();
      if (gathering != null) {
        return gather(to, gathering, tag, size);
      }
      if (lane.trySendTagged(tag, shortBytes, size)) {
        return sentAtOnce.count(to, 0, size);
      }
    }
    return body(to, form, tag, data, offset, size, memory);
  }

  /** Sends bytes that have no header. */
  public Operation body(
      Connection to,
      SendForm form,
      long tag,
      MemorySegment data,
      long offset,
      long size,
      @Nullable MemoryOwner memory) {
    SendOperation send = prepare(to, form, tag, memory);
    try {
      send.putBody(data, offset, size);
    } catch (RuntimeException e) {
      throw scrap(send, e);
    }
    return start(to, send, data, form == SendForm.REPLY);
  }

  /** Sends a part; one that follows an admitted send is not held to the limit of the queue. */
  public Operation part(Connection to, SendForm form, long tag, Part part, boolean follows) {
    SendOperation send = prepare(to, form, tag, part.memory());
    send.putBody(part.segment(), part.offset(), part.size());
    return start(to, send, part.segment(), follows);
  }

  /** Sends the first part with one tag and the rest with another, all or none. */
  public Operation series(
      Connection to, SendForm form, long firstTag, long laterTag, List<Part> parts) {
    return SendSeries.start(operations, this, to, form, firstTag, laterTag, parts);
  }

  /** Sends a one-way active message. */
  public Operation message(
      Connection to,
      int id,
      Delivery delivery,
      MemorySegment header,
      MemorySegment body,
      long offset,
      long size,
      @Nullable MemoryOwner memory) {
    return message(to, Kind.MESSAGE, id, 0, delivery, header, body, offset, size, memory);
  }

  /** Has the lane get the sends that it has completed out of this process. */
  public Operation flush(Connection to) {
    return to.takesSends()
        ? LaneCall.start(operations, "flush", to, to.lane()::flush)
        : LaneCall.refused(operations, "flush", to);
  }

  /** Sends a message of the protocol's own, unless the lane has gone. */
  public void control(Connection to, Kind kind, long argument, MemorySegment details) {
    if (to.isAlive()) {
      SendOperation send = prepare(to, SendForm.CONTROL, 0, null);
      putHeader(send, kind, argument, Delivery.AUTOMATIC, details);
      send.putBody(MemorySegment.NULL, 0, 0);
      send.posted(post(to, send, Standing.WHOLE));
      send.attach(Outcome.IGNORED, 0);
    }
  }

  /** Posts the sends that have waited, as far as the credit now goes. */
  public void resume(Connection to) {
    FlowControl flow = to.flow();
    boolean posted = true;
    while (posted && !to.isLost()) {
      posted = flow.backlog().first() instanceof SendOperation send && tryPost(to, send);
    }
    to.offerRoom();
  }

  /** Frees its own memory, once the engine is closed. */
  public void close() {
    NativeMemory.free(shortBytes - Lane.HEADROOM);
    for (SendOperation send = spares.take(); send != null; send = spares.take()) {
      send.free();
    }
  }

  /** Sends an active message of any of the kinds that carry the user's bytes. */
  Operation message(
      Connection to,
      Kind kind,
      int id,
      long argument,
      Delivery delivery,
      MemorySegment header,
      MemorySegment body,
      long offset,
      long size,
      @Nullable MemoryOwner memory) {
    long headerSize = kind.prefixSize() + header.byteSize();
    if (memory == null
        && delivery != Delivery.RENDEZVOUS
        && dialect.prefixSize(kind) > 0
        && mayGoShort(to, headerSize, size)) {
      WireFormat.putPrefix(shortBytes, kind, id, argument);
      NativeMemory.write(header, 0, shortBytes + kind.prefixSize(), header.byteSize());
      NativeMemory.write(body, offset, shortBytes + headerSize, size);
      if (to.lane().trySendMessage(shortBytes, headerSize, size)) {
        return sentAtOnce.count(to, headerSize, size);
      }
    }
    SendOperation send = prepare(to, SendForm.MESSAGE, id, memory);
    try {
      putHeader(send, kind, argument, delivery, header);
      send.putBody(body, offset, size);
    } catch (RuntimeException e) {
      throw scrap(send, e);
    }
    return start(to, send, body, false);
  }

  String describeTag(long tag) {
    return dialect.describeTag(tag);
  }

  boolean isStreamTag(SendForm form, long tag) {
    return form == SendForm.TAGGED && dialect.hasControl() && tag == WireFormat.STREAM_TAG;
  }

  void keep(SendOperation send) {
    if (operations.isClosed() || !spares.keep(send)) {
      send.free();
    }
  }

  private Operation gather(Connection to, Gathering gathering, long tag, long size) {
    SendBatch batch = (SendBatch) gathering.batch();
    if (batch == null) {
      batch = spareBatches.take();
      batch = batch != null ? batch : new SendBatch(operations, spareBatches);
      batch.start(to, gathering);
    }
    gathering.addTagged(tag, shortBytes, size);
    countWhole(to, 0, size);
    return batch;
  }

  private static void countWhole(Connection to, long headerSize, long size) {
    to.traffic().sent(size);
    to.flow().window().spend(Credit.costOf(headerSize + size));
  }

  private static boolean admits(Connection to, long size, boolean follows) {
    FlowControl flow = to.flow();
    return to.takesSends() && size <= flow.peerMaxMessageSize() && (follows || !flow.isQueueFull());
  }

  private static boolean mayGoShort(Connection to, long headerSize, long size) {
    FlowControl flow = to.flow();
    return headerSize + size <= SHORT
        && admits(to, size, false)
        && flow.window().isLeft()
        && flow.backlog().isEmpty()
        && !flow.isPaused();
  }

  private Operation start(Connection to, SendOperation send, MemorySegment data, boolean follows) {
    if (!admits(to, send.size(), follows)) {
      turnAway(to, send);
      return send;
    }
    return postOrQueue(to, send, data);
  }

  private static Operation postOrQueue(Connection to, SendOperation send, MemorySegment data) {
    FlowControl flow = to.flow();
    if (!(flow.backlog().isEmpty() || send.isReply()) || !tryPost(to, send)) {
      flow.backlog().add(send.backlogNode);
      send.enlist();
    }
    if (!send.isOver()) {
      send.queueAt(flow, data);
    }
    return send;
  }

  /** Returns false, having done nothing, if it has to wait for credit. */
  private static boolean tryPost(Connection to, SendOperation send) {
    FlowControl flow = to.flow();
    Standing standing = standingOf(to, send);
    long cost = Mailbox.costOf(send.headerSize, send.size(), send.isReply(), standing);
    Credit credit = Mailbox.creditOf(to, standing);
    if (flow.isPaused() || (cost > 0 && !credit.isLeft())) {
      return false;
    }
    send.backlogNode.unlink();
    int status = post(to, send, standing);
    // What a lane has refused never arrives, and a close must not wait for it.
    if (status >= LaneStatus.OK) {
      to.traffic().sent(send.size());
      credit.spend(cost);
      send.deferredAs = standing == Standing.DEFERRED ? to.traffic().messagesSent() : 0;
    }
    send.posted(status);
    return true;
  }

  private static Standing standingOf(Connection to, SendOperation send) {
    if (send.form == SendForm.SYNCHRONOUS
        || send.delivery == Delivery.RENDEZVOUS
        || !to.flow().window().fitsPeers(send.size())
        || (send.delivery != Delivery.EAGER && to.lane().prefersOffer(send))) {
      return Standing.OFFERED;
    }
    return to.flow().window().isLeft()
        ? Standing.WHOLE
        : send.isReply() ? Standing.OFFERED : Standing.DEFERRED;
  }

  private static int post(Connection to, SendOperation send, Standing standing) {
    Lane lane = to.lane();
    boolean tagged = send.form != SendForm.MESSAGE && send.form != SendForm.CONTROL;
    boolean offered = standing == Standing.OFFERED;
    try {
      if (standing == Standing.DEFERRED) {
        return tagged
            ? lane.sendDeferred(send, send.label, 0, 0)
            : lane.sendDeferred(send, 0, send.header, send.headerSize);
      }
      if (tagged) {
        return send.form == SendForm.STREAM
            ? lane.sendStream(send)
            : lane.sendTagged(send, send.label, offered);
      }
      return lane.sendMessage(
          send,
          (int) send.label,
          send.header,
          send.headerSize,
          offered ? Delivery.RENDEZVOUS : send.delivery);
    } catch (OutOfMemoryError e) {
      // The lane may be in the middle of a frame.
      to.lose(UcxStatus.NO_MEMORY.code(), null);
      throw e;
    }
  }

  private static void turnAway(Connection to, SendOperation send) {
    FlowControl flow = to.flow();
    if (!to.takesSends()) {
      send.turnAway(to);
    } else if (send.size() > flow.peerMaxMessageSize()) {
      send.finish(
          new MessageTooLargeException(
              send.describe()
                  + " is over the peer's maxMessageSize of "
                  + flow.peerMaxMessageSize()));
    } else {
      send.finish(
          new BackPressureException(
              send.describe()
                  + " refused: "
                  + flow.unfinishedSends()
                  + " sends, holding "
                  + flow.queuedBytes()
                  + " bytes, wait for the peer to take them (sendQueueLimit)"));
    }
  }

  private SendOperation prepare(
      Connection to, SendForm form, long label, @Nullable MemoryOwner memory) {
    SendOperation send = spares.take();
    if (send == null) {
      send = new SendOperation(operations, this);
    }
    send.prepare(to, form, label, memory);
    return send;
  }

  private void putHeader(
      SendOperation send, Kind kind, long argument, Delivery delivery, MemorySegment header) {
    int prefix = dialect.prefixSize(kind);
    if (send.delivery != delivery) {
      send.delivery = delivery;
    }

    send.reserveHeader(prefix + header.byteSize(), pool);
    WireFormat.putPrefix(send.header, kind, (int) send.label, argument);
    NativeMemory.write(header, 0, send.header + prefix, header.byteSize());
  }

  /** Disposes of a send whose segment could not be read. */
  private static RuntimeException scrap(SendOperation send, RuntimeException cause) {
    send.withdraw();
    return cause;
  }
}
