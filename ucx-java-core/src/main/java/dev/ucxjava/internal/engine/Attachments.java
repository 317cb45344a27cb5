package dev.ucxjava.internal.engine;

import dev.ucxjava.RegionClosedException;
import dev.ucxjava.internal.engine.WireFormat.Kind;
import dev.ucxjava.internal.ucx.NativeMemory;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** An engine's attachments to its peers' regions. */
public final class Attachments {
  final Spares<Access> spares = new Spares<>();

  /** Those that hold a UCX key, which may outlast their connection. */
  final Set<Attachment> keyed = new HashSet<>();

  private final Engine engine;
  private final ArrayDeque<Attachment> due = new ArrayDeque<>();
  private long lastNumber;

  Attachments(Engine engine) {
    this.engine = engine;
  }

  /** Starts to attach. The events may come before this returns. */
  public Attachment attach(Connection owner, Key key, Attachment.Events events) {
    Attachment attachment = new Attachment(engine, owner, ++lastNumber, key, events);
    if (owner.hasEnded() || (owner.lostWith == 0 && !owner.takesSends())) {
      attachment.end(owner.cutShort(attachment.describeAttaching()));
      return attachment;
    }
    owner.attachments.put(lastNumber, attachment);
    engine.requestStep();
    if (owner.lostWith != 0) {
      // The connection's end is a few steps away, and knows the reason.
      return attachment;
    }
    if (engine.managed) {
      engine.sender.control(
          owner, Kind.ATTACH, lastNumber, MemorySegment.ofArray(new long[] {key.region()}));
    } else {
      // UCX ties a key to the endpoint's transports, which are settled once a flush has ended.
      NativeCall.start(engine, "attach", owner, null, owner::flush)
          .attach(flush -> attachment.open(flush.failure()), 0);
    }
    return attachment;
  }

  void grantArrived(Connection owner, long number) {
    Attachment attachment = owner.attachments.get(number);
    if (attachment != null) {
      attachment.open(null);
    }
  }

  /** Returns false if no atomic waits for it. */
  boolean resultArrived(Connection owner, long number, long old) {
    Attachment attachment = owner.attachments.get(number);
    return attachment != null && attachment.answered(old);
  }

  /** On the plain wire they may have to agree with a network card's, so UCX's come first. */
  boolean usesUcxAtomics() {
    return !engine.managed && (engine.hasOldProtocols || !engine.settings.peerFailureDetection());
  }

  void revokeArrived(Connection owner, long number) {
    Attachment attachment = owner.attachments.get(number);
    if (attachment != null) {
      attachment.release(
          new RegionClosedException(
              attachment + " is closed, or its key is not from that peer's worker"));
    }
  }

  /** Has an orderly close wait until what was started has taken effect. */
  void closing(Connection connection) {
    for (Attachment attachment : List.copyOf(connection.attachments.values())) {
      attachment.release(connection.cutShort("access to " + attachment));
    }
  }

  void ended(Connection connection) {
    for (Attachment attachment : List.copyOf(connection.attachments.values())) {
      attachment.end(connection.cutShort("access to " + attachment));
    }
  }

  /** Has the attachment advanced by a step, and so not from inside the end of an operation. */
  void advanceLater(Attachment attachment) {
    if (!attachment.equals(due.peekLast())) {
      due.add(attachment);
    }
    engine.requestStep();
  }

  void tick() {
    // Even an empty set makes an iterator, and a poller is to make no garbage.
    if (!keyed.isEmpty()) {
      keyed.forEach(Attachment::tick);
    }
  }

  void advance() {
    for (Attachment next = due.poll(); next != null; next = due.poll()) {
      next.advance();
    }
  }

  /** Ahead of the worker's destruction. */
  void close() {
    List.copyOf(keyed).forEach(Attachment::destroyKey);
    for (Access access = spares.take(); access != null; access = spares.take()) {
      NativeMemory.free(access.scratch);
    }
  }
}
