package dev.ucxjava.internal.engine;

import dev.ucxjava.BackPressureException;
import dev.ucxjava.Delivery;
import dev.ucxjava.MessageTooLargeException;
import dev.ucxjava.UcxException;
import dev.ucxjava.internal.engine.Send.Form;
import dev.ucxjava.internal.engine.WireFormat.Kind;
import dev.ucxjava.internal.memory.Accelerator.HostBuffer;
import dev.ucxjava.internal.memory.Block;
import dev.ucxjava.internal.memory.Handover;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.memory.Part;
import dev.ucxjava.internal.ucx.BufferType;
import dev.ucxjava.internal.ucx.NativeMemory;
import dev.ucxjava.internal.ucx.Status;
import dev.ucxjava.internal.ucx.UcpEndpoint;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * The way out: posts messages, or queues them until there is credit.
 *
 * <p>Each method takes over the reference to {@code memory}, which is what {@code
 * Payloads.forSending} returned for the same bytes.
 */
public final class Sender {
  /** What an unfinished send costs this side, apart from any copy of its bytes. */
  static final long OVERHEAD = 1024;

  /** A caller that asks for room first is held to this many sends, all served by spares. */
  private static final int MOST_UNFINISHED = 1024;

  final Spares<Send> spares = new Spares<>();

  private final Engine engine;
  private final ShortSend shortSend;

  Sender(Engine engine) {
    this.engine = engine;
    this.shortSend = new ShortSend(engine);
  }

  /** Sends a tag message; a synchronous one ends only once the peer has matched it. */
  public Operation tagged(
      Connection to,
      long tag,
      boolean synchronous,
      MemorySegment data,
      long offset,
      long size,
      @Nullable MemoryOwner memory) {
    if (memory == null && !synchronous && shortSend.tryTagged(to, tag, data, offset, size)) {
      return shortSend;
    }
    return body(to, synchronous ? Form.SYNCHRONOUS : Form.TAGGED, tag, data, offset, size, memory);
  }

  /** Sends a part; one that follows an admitted send is not held to the limit of the queue. */
  Send part(Connection to, Form form, long tag, Part part, boolean follows) {
    Send send = prepare(to, form, tag, part.memory());
    putBody(send, part.segment(), part.offset(), part.size());
    return start(to, send, part.segment(), follows ? Long.MAX_VALUE : engine.sendQueueLimit);
  }

  /** Sends bytes that have no header. */
  Send body(
      Connection to,
      Form form,
      long tag,
      MemorySegment data,
      long offset,
      long size,
      @Nullable MemoryOwner memory) {
    Send send = prepare(to, form, tag, memory);
    try {
      putBody(send, data, offset, size);
    } catch (RuntimeException e) {
      throw scrap(send, e);
    }
    return start(to, send, data, engine.sendQueueLimit);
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
    if (memory == null
        && delivery != Delivery.RENDEZVOUS
        && shortSend.tryMessage(to, Kind.MESSAGE, id, 0, header, body, offset, size)) {
      return shortSend;
    }
    Send send = prepare(to, Form.MESSAGE, id, memory);
    send.flags = UcpEndpoint.messageFlags(delivery, !engine.managed);
    return startMessage(to, send, Kind.MESSAGE, 0, header, body, offset, size);
  }

  /**
   * Sends an active message whose answer {@code reply} waits for, and fails that if it cannot.
   *
   * @param confirmed whether the end of the peer's handler is answer enough
   */
  public void request(
      Connection to,
      int id,
      boolean confirmed,
      MemorySegment header,
      MemorySegment body,
      @Nullable MemoryOwner memory,
      Receive reply) {
    Kind kind = confirmed ? Kind.CONFIRMED : Kind.REQUEST;
    long size = body.byteSize();
    Send send;
    try {
      if (memory == null && shortSend.tryMessage(to, kind, id, reply.tag, header, body, 0, size)) {
        return;
      }
      send = prepare(to, Form.MESSAGE, id, memory);
      startMessage(to, send, kind, reply.tag, header, body, 0, size);
    } catch (RuntimeException e) {
      reply.discard();
      throw e;
    }
    if (reply.isOver()) {
      send.attach(Outcome.IGNORED, 0);
    } else if (!send.disposeIfDone()) {
      SentRequest sent = new SentRequest(send);
      reply.follow(sent);
      send.attach(sent, 0);
    }
  }

  /** Sends the answer to the request with that correlation. */
  public Operation reply(
      Connection to,
      long correlation,
      MemorySegment body,
      long offset,
      long size,
      @Nullable MemoryOwner memory) {
    Operation send =
        tagged(to, WireFormat.replyTag(correlation), false, body, offset, size, memory);
    UcxException failure = send.failure();
    if (failure != null) {
      // The peer's future must end all the same.
      engine.protocol.refuse(
          to, correlation, "the reply could not be sent: " + failure.getMessage());
    }
    return send;
  }

  /** Tells the sender of a confirmed message that it was handled. */
  public void confirm(Connection to, long correlation) {
    reply(to, correlation, MemorySegment.NULL, 0, 0, null).attach(Outcome.IGNORED, 0);
  }

  /** Whether a send would go out now. If not, the host hears when it would. */
  public boolean hasRoom(Connection to) {
    boolean room = isRoomy(to, MOST_UNFINISHED) || !to.takesSends();
    to.flow.roomWanted |= !room;
    return room;
  }

  void control(Connection to, Kind kind, long argument, MemorySegment details) {
    Send send = prepare(to, Form.CONTROL, 0, null);
    // Only a hello has to be traced to its endpoint by UCX; the rest name their sender.
    send.flags = UcpEndpoint.messageFlags(Delivery.AUTOMATIC, kind == Kind.HELLO);
    putHeader(to, send, kind, argument, details);
    putBody(send, MemorySegment.NULL, 0, 0);
    post(to, send);
    send.attach(Outcome.IGNORED, 0);
  }

  /** Takes over the reference to the block. */
  Send batch(Connection to, Block batch, long size) {
    Send send = prepare(to, Form.BATCH, 0, batch);
    send.flags = UcpEndpoint.messageFlags(Delivery.EAGER, false);
    send.address = batch.address();
    send.size = size;
    putHeader(to, send, Kind.BATCH, to.tagsSent, MemorySegment.NULL);
    post(to, send);
    return send;
  }

  void grant(Connection to, long credit) {
    FlowControl flow = to.flow;
    flow.credit += credit;
    while (flow.credit > 0 && to.lostWith == 0) {
      Send send = flow.backlog.first();
      if (send == null) {
        break;
      }
      send.backlogNode.unlink();
      post(to, send);
    }
    offerRoom(to);
  }

  void dequeue(Connection to, long queuedBytes) {
    to.unfinishedSends--;
    to.flow.queuedBytes -= queuedBytes;
    offerRoom(to);
  }

  void close() {
    shortSend.close();
    for (Send send = spares.take(); send != null; send = spares.take()) {
      NativeMemory.free(send.envelope);
    }
  }

  private Operation startMessage(
      Connection to,
      Send send,
      Kind kind,
      long argument,
      MemorySegment header,
      MemorySegment body,
      long offset,
      long size) {
    try {
      putHeader(to, send, kind, argument, header);
      putBody(send, body, offset, size);
    } catch (RuntimeException e) {
      throw scrap(send, e);
    }
    return start(to, send, body, engine.sendQueueLimit);
  }

  private Send start(Connection to, Send send, MemorySegment data, long queueLimit) {
    FlowControl flow = to.flow;
    if (!to.admits(send.size, queueLimit)) {
      refuse(to, send);
      return send;
    }
    if (flow.mayPost()) {
      post(to, send);
    } else {
      flow.backlog.add(send.backlogNode);
      send.enlist();
    }
    if (!send.isOver()) {
      long copied = send.memory == null ? 0 : send.memory.copiedBytes(data);
      send.queuedBytes = OVERHEAD + send.headerSize + copied;
      flow.queuedBytes += send.queuedBytes;
      to.unfinishedSends++;
    }
    return send;
  }

  private void post(Connection to, Send send) {
    to.postBatch();
    if (send.form != Form.CONTROL && send.form != Form.BATCH) {
      to.countSent(send.headerSize, send.size);
    }
    MemoryOwner memory = send.memory;
    BufferType type = memory == null ? BufferType.HOST : memory.kind().bufferType();
    HostBuffer detour = Detours.offer(send, send.size);
    // If the copy fails, UCX meets the same fault and reports it.
    if (detour != null
        && engine.devices.copy(send.address, detour.address(), send.size) == Status.OK) {
      send.address = detour.address();
      type = BufferType.HOST;
    }
    long count = memory == null ? send.size : memory.count(send.size);
    Handover handover =
        to.onRdma ? engine.handovers.forSend(memory, send.address, send.size) : null;
    if (handover != null) {
      send.handover = handover;
      send.address = handover.address();
      count = handover.count();
      type = handover.type();
    }
    engine.devices.attachThread();
    int slot = engine.requests.nextSlot();
    long tag = WireFormat.withSender(send.label, to.idAtPeer);
    long result;
    if (send.form == Form.TAGGED) {
      result = to.endpoint.sendTagged(tag, send.address, count, type, slot);
    } else if (send.form == Form.SYNCHRONOUS) {
      result = to.endpoint.sendSynchronously(tag, send.address, count, type, slot);
    } else if (send.form == Form.STREAM) {
      result = to.endpoint.sendStream(send.address, count, type, slot);
    } else {
      int id = engine.managed ? WireFormat.MESSAGE_ID : (int) send.label;
      result =
          to.endpoint.sendMessage(
              id, send.header, send.headerSize, send.address, count, type, send.flags, slot);
    }
    if ((send.form == Form.TAGGED || send.form == Form.SYNCHRONOUS)
        && (result == Status.OK || Status.isRequest(result))) {
      to.tagsSent++;
    }
    if (result == Status.OK) {
      send.succeeded(0);
    }
    send.posted(result);
  }

  private void refuse(Connection to, Send send) {
    if (!to.takesSends()) {
      send.turnAway(to);
    } else if (send.size > to.peerMaxMessageSize) {
      send.finish(
          new MessageTooLargeException(
              send.describe() + " is over the peer's maxMessageSize of " + to.peerMaxMessageSize));
    } else {
      send.finish(
          new BackPressureException(
              send.describe()
                  + " refused: "
                  + to.unfinishedSends
                  + " sends, holding "
                  + to.flow.queuedBytes
                  + " bytes, wait for the peer to take them (sendQueueLimit)"));
    }
  }

  private Send prepare(Connection to, Form form, long label, @Nullable MemoryOwner memory) {
    Send send = spares.take();
    if (send == null) {
      send = new Send(engine);
    }
    send.begin(to, memory);
    if (send.form != form) {
      send.form = form;
    }
    send.label = label;
    send.flags = 0;
    send.headerSize = 0;
    return send;
  }

  private static void putBody(Send send, MemorySegment data, long offset, long size) {
    send.size = size;
    if (send.memory != null) {
      send.address = send.memory.addressOf(data, offset);
      return;
    }
    send.address = send.envelope + Send.ENVELOPE_HEADER;
    NativeMemory.write(data, offset, send.address, size);
  }

  private void putHeader(Connection to, Send send, Kind kind, long argument, MemorySegment header) {
    int prefix = engine.managed ? kind.prefixSize() : 0;
    send.headerSize = prefix + header.byteSize();
    send.header = send.envelope;
    if (send.headerSize > Send.ENVELOPE_HEADER) {
      Block block = engine.payloads.pool().take(send.headerSize);
      send.longHeader = block;
      send.header = block.address();
    }
    WireFormat.putPrefix(send.header, kind, (int) send.label, to.idAtPeer, argument);
    NativeMemory.write(header, 0, send.header + prefix, header.byteSize());
  }

  /** Disposes of a send whose segment could not be read. */
  private static RuntimeException scrap(Send send, RuntimeException cause) {
    send.withdraw();
    return cause;
  }

  private void offerRoom(Connection to) {
    if (to.flow.roomWanted && isRoomy(to, MOST_UNFINISHED / 2)) {
      to.flow.roomWanted = false;
      engine.host.writable(to);
    }
  }

  private boolean isRoomy(Connection to, int mostUnfinished) {
    return to.flow.credit > 0
        && to.unfinishedSends < mostUnfinished
        && to.flow.queuedBytes < engine.sendQueueLimit;
  }
}
