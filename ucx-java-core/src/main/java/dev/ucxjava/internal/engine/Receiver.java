package dev.ucxjava.internal.engine;

import dev.ucxjava.EndpointClosedException;
import dev.ucxjava.MessageTooLargeException;
import dev.ucxjava.MessageTruncatedException;
import dev.ucxjava.UcxException;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.engine.Inbound.Form;
import dev.ucxjava.internal.log.Log;
import dev.ucxjava.internal.memory.Accelerator.HostBuffer;
import dev.ucxjava.internal.memory.Block;
import dev.ucxjava.internal.memory.Handover;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.ucx.BufferType;
import dev.ucxjava.internal.ucx.NativeMemory;
import dev.ucxjava.internal.ucx.Status;
import dev.ucxjava.internal.ucx.UcpWorker;
import org.jspecify.annotations.Nullable;

/** The way in: starts receives, brings them together with messages, and fetches the bytes. */
public final class Receiver {
  final Spares<Receive> spares = new Spares<>();

  private final Engine engine;
  private final UcpWorker worker;
  private final Mailbox mailbox;
  private final Matcher matcher;
  private final long restored = NativeMemory.allocateZeroed(WireFormat.LONGEST_ENTRY);

  Receiver(Engine engine, UcpWorker worker, Mailbox mailbox, boolean managed) {
    this.engine = engine;
    this.worker = worker;
    this.mailbox = mailbox;
    this.matcher = new Matcher(managed, mailbox.held);
  }

  /** A receive that must go to {@link #post}, {@link #postForReply} or {@link #fetch}. */
  public Receive prepare() {
    Receive receive = spares.take();
    if (receive == null) {
      receive = new Receive(engine);
    }
    receive.begin(receive.connection, null);
    receive.aimed = false;
    receive.capacity = Long.MAX_VALUE;
    receive.mask = Receive.EXACT;
    receive.staged = false;
    receive.claims = false;
    receive.matched = false;
    receive.forBody = false;
    return receive;
  }

  /** Starts a receive of a tag message from that connection, or from any if it is null. */
  public Receive post(Receive receive, @Nullable Connection source, long tag, long mask) {
    receive.fromAny = source == null;
    receive.concern(source);
    receive.tag = tag;
    receive.mask = mask;
    if (engine.isClosed()) {
      receive.finish(workerClosed(receive));
      return receive;
    }
    Inbound message = matcher.messageFor(source, tag, mask);
    if (message != null) {
      Matcher.remove(message);
      take(receive, message);
    } else if (source != null && source.isExhausted()) {
      receive.finish(source.cutShort(receive.describe()));
    } else {
      matcher.add(receive);
      receive.enlist();
    }
    return receive;
  }

  /** Starts a receive of the answer to a request that is about to be sent. */
  public Receive postForReply(Receive receive, Connection source) {
    return post(receive, source, WireFormat.replyTag(++source.nextCorrelation), Receive.EXACT);
  }

  /** Starts to fetch a message that the host has claimed, and that is no longer its own after. */
  public Receive fetch(Receive receive, Inbound message) {
    receive.concern(message.claimant);
    if (engine.isClosed()) {
      receive.tag = message.label;
      receive.forBody = !message.form.hasTag();
      receive.finish(workerClosed(receive));
    } else {
      if (message.request != null) {
        receive.follow(message.request);
      }
      take(receive, message);
    }
    return receive;
  }

  /** The message that such a receive would get now. It stays queued. */
  public @Nullable Inbound peek(@Nullable Connection source, long tag, long mask) {
    return engine.isClosed() ? null : matcher.messageFor(source, tag, mask);
  }

  /** Withdraws the unmatched receive that has the token, and returns whether there was one. */
  public boolean cancel(@Nullable Connection source, long token) {
    Chain<Operation> pending = source == null ? engine.unboundOperations : source.operations;
    for (Chain.Node<Operation> node = pending.head(); node != null; node = node.next) {
      if (node.item instanceof Receive receive && !receive.matched && receive.token() == token) {
        return receive.withdraw();
      }
    }
    return false;
  }

  /** Takes the tag messages out of UCX's queue, and returns whether there were any. */
  boolean drain() {
    boolean any = false;
    while (takeFromUcx()) {
      any = true;
    }
    return any;
  }

  /** Takes messages out of UCX's queue until that many of the sender's have come from it. */
  void drainUpTo(Connection sender, long count) {
    boolean more = true;
    while (more && sender.tagsArrived < count) {
      more = takeFromUcx();
    }
  }

  void close() {
    NativeMemory.free(restored);
  }

  /** Fails the receive that waits for the answer with that correlation, if one does. */
  void failReply(Connection from, long correlation, UcxException failure) {
    Receive receive = matcher.receiveFor(from, WireFormat.replyTag(correlation));
    if (receive != null) {
      receive.finish(failure);
    }
  }

  /** Gives a held tag message to a receive, or queues it. */
  void match(Inbound message, boolean newest) {
    Connection sender = message.sender;
    Receive receive = usableReceiveFor(sender, message.label);
    if (receive != null) {
      take(receive, message);
    } else if (engine.managed
        && (WireFormat.isReply(message.label) || Mailbox.isUnwanted(sender))) {
      mailbox.drop(message);
    } else {
      matcher.add(message, newest);
      engine.host.unmatched(sender, message.label, message.size);
    }
  }

  private boolean takeFromUcx() {
    long handle = worker.probe();
    if (handle == 0) {
      return false;
    }
    long wireTag = worker.probedTag();
    Connection sender = null;
    long tag = wireTag;
    if (engine.managed) {
      sender = engine.connections.withId(WireFormat.senderOfTag(wireTag));
      tag = WireFormat.withoutSender(wireTag);
      if (sender == null || sender.hasEnded()) {
        // It comes from a peer that was given up for dead.
        mailbox.dropTagged(handle);
        return true;
      }
      sender.tagsArrived++;
    }
    arrived(sender, tag, worker.probedSize(), Form.TAGGED, handle);
    return true;
  }

  /** A tag message has come. The handle is UCX's, or the address of a batched message's bytes. */
  void arrived(@Nullable Connection sender, long tag, long size, Form form, long handle) {
    engine.countArrival(sender, size);
    Receive receive = usableReceiveFor(sender, tag);
    if (receive != null
        && !receive.claims
        && size <= Math.min(receive.capacity, engine.maxMessageSize)) {
      // The usual case needs no record of the message.
      bind(receive, sender, tag, size);
      if (provideMemory(receive)) {
        transfer(receive, form, handle);
      } else if (form == Form.TAGGED) {
        mailbox.dropTagged(handle);
      }
      if (sender != null) {
        engine.protocol.taken(sender, size);
        engine.protocol.unblock(sender);
      }
      return;
    }
    Inbound message = mailbox.blank(form, form == Form.TAGGED ? handle : 0, tag, size);
    if (form == Form.BATCHED) {
      message.keepBytes(handle);
    }
    mailbox.hold(message, sender);
    if (size > engine.maxMessageSize) {
      refuseOversized(receive, message);
    } else {
      match(message, true);
    }
  }

  /** The oldest receive for such a message; those whose memory was closed meanwhile fail. */
  private @Nullable Receive usableReceiveFor(@Nullable Connection sender, long tag) {
    Receive receive = matcher.receiveFor(sender, tag);
    while (receive != null && receive.hasLostItsMemory()) {
      receive.finish(
          new UcxException(
              receive.describe() + " failed: the segment's arena was closed",
              UcxStatus.INVALID_ADDRESS));
      receive = matcher.receiveFor(sender, tag);
    }
    return receive;
  }

  private void take(Receive receive, Inbound message) {
    receive.forBody = !message.form.hasTag();
    bind(receive, message.sender, message.label, message.size);
    if (receive.claims) {
      message.claimed = true;
      message.claimant = receive.source();
      message.request = receive.unfollow();
      receive.claimed = message;
      receive.finish(null);
    } else if (message.size > receive.capacity) {
      mailbox.drop(message);
      receive.finish(
          new MessageTruncatedException(receive.describe(), receive.size, receive.capacity));
    } else if (provideMemory(receive)) {
      long handle = message.handle;
      if (message.form == Form.BATCHED) {
        message.restoreBytes(restored);
        handle = restored;
      }
      transfer(receive, message.form, handle);
      mailbox.forget(message);
    } else {
      mailbox.drop(message);
    }
  }

  private void bind(Receive receive, @Nullable Connection sender, long label, long size) {
    receive.postedNode.unlink();
    receive.matched = true;
    receive.tag = label;
    receive.size = size;
    if (sender != null) {
      receive.concern(sender);
    }
  }

  /** Gives a pooled receive its block, or fails it. */
  private boolean provideMemory(Receive receive) {
    if (receive.memory != null) {
      return true;
    }
    try {
      Block block = engine.payloads.pool().take(receive.size);
      receive.memory = block;
      receive.address = block.address();
      return true;
    } catch (OutOfMemoryError e) {
      receive.finish(
          new UcxException(
              receive.describe() + " failed: " + e.getMessage() + "; set maxMessageSize",
              UcxStatus.NO_MEMORY));
      return false;
    }
  }

  private void transfer(Receive receive, Form form, long handle) {
    MemoryOwner memory = receive.memory;
    HostBuffer detour = form == Form.EAGER ? null : Detours.offer(receive, receive.size);
    long address = detour == null ? receive.address : detour.address();
    BufferType type =
        memory == null || detour != null ? BufferType.HOST : memory.kind().bufferType();
    long count = memory == null ? 0 : memory.count(receive.size);
    receive.marked = receive.size > Milestones.LEAST_SPACING && type.equals(BufferType.HOST);
    if (receive.marked) {
      receive.milestones.plant(address, receive.size);
    }
    Handover handover =
        mayRegister(receive, form)
            ? engine.handovers.forReceive(memory, address, receive.size)
            : null;
    if (handover != null) {
      receive.handover = handover;
      address = handover.address();
      count = handover.count();
      type = handover.type();
    }
    engine.devices.attachThread();
    int slot = engine.requests.nextSlot();
    long result;
    if (handle == 0) {
      result = Status.OK;
    } else if (form == Form.TAGGED) {
      result = worker.receiveTagged(handle, address, count, type, slot);
    } else if (form == Form.BATCHED) {
      type.fill(address, handle, receive.size);
      result = Status.OK;
    } else if (form == Form.EAGER && isOnDevice(memory) && !worker.copiesBodiesToDevices()) {
      result = engine.devices.copy(handle, receive.address, receive.size);
      worker.dropBody(handle);
    } else if (form == Form.EAGER) {
      result = worker.copyBody(handle, receive.size, receive.address, count, type);
    } else {
      result = worker.fetchBody(handle, address, count, type, slot);
    }
    if (Status.isRequest(result)) {
      watch(receive);
    }
    receive.posted(result);
  }

  /** On the plain wire a tag message may have come by any connection, or by none of ours. */
  private boolean mayRegister(Receive receive, Form form) {
    Connection sender = receive.sender();
    return (sender == null ? engine.rdma.any() : sender.onRdma)
        && form != Form.EAGER
        && form != Form.BATCHED;
  }

  private static boolean isOnDevice(@Nullable MemoryOwner memory) {
    return memory != null && memory.kind().isOnDevice();
  }

  /** UCX never ends the receive of an eager message whose sender died halfway, so we must. */
  private void watch(Receive receive) {
    Connection connection = receive.connection;
    if (connection != null) {
      receive.fetching = true;
      connection.unfinishedFetches++;
      receive.unseenBytes =
          receive.marked || receive.size <= Milestones.LEAST_SPACING ? 0 : receive.size;
      connection.liveness.bytesUnderWay += receive.unseenBytes;
    }
    if (connection != null && connection.hasEnded()) {
      receive.giveUpAt = engine.after(Connections.GRACE);
    } else if (!engine.managed) {
      receive.giveUpAt =
          engine.after(
              engine.settings.peerTimeout().plusNanos(receive.size * Liveness.NANOS_PER_BYTE));
    }
  }

  private void refuseOversized(@Nullable Receive receive, Inbound message) {
    String reason =
        "a message of "
            + message.describe(engine)
            + " is over the maxMessageSize of "
            + engine.maxMessageSize;
    mailbox.drop(message);
    if (receive == null) {
      Log.warn("Dropped: " + reason);
    } else {
      receive.finish(new MessageTooLargeException(reason));
    }
  }

  private static UcxException workerClosed(Receive receive) {
    return new EndpointClosedException(receive.describe() + " failed: the worker is closed");
  }
}
