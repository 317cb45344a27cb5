package dev.ucxjava.internal.engine;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ucxjava.MessageRejectedException;
import dev.ucxjava.internal.engine.Connection.State;
import dev.ucxjava.internal.engine.WireFormat.Kind;
import dev.ucxjava.internal.log.Log;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Reads each active message that arrives, and speaks the managed wire's control messages. */
public final class Protocol {
  private static final int LONGEST_REASON = 400;
  private static final int HEARTBEATS_PER_TIMEOUT = 4;

  /** Far above any real window, and low enough that sums of credit cannot overflow. */
  private static final long MOST_CREDIT = 1L << 60;

  private final Engine engine;
  private final long window;
  private final long creditBatch;

  Protocol(Engine engine, long receiveWindow) {
    this.engine = engine;
    this.window = receiveWindow;
    this.creditBatch = Math.max(1, receiveWindow / 4);
  }

  /**
   * Tells the sender that its message was not handled.
   *
   * @param correlation the message's, or 0 if the sender waits for no answer
   */
  public void refuse(Connection sender, long correlation, String text) {
    byte[] bytes = text.substring(0, Math.min(text.length(), LONGEST_REASON)).getBytes(UTF_8);
    if (engine.managed && sender.takesSends()) {
      engine.sender.control(sender, Kind.REFUSAL, correlation, MemorySegment.ofArray(bytes));
    }
  }

  void sayHello(Connection to) {
    if (to.saidHello) {
      return;
    }
    to.saidHello = true;
    engine.sender.control(to, Kind.HELLO, WireFormat.VERSION, helloTo(to));
  }

  MemorySegment helloTo(Connection to) {
    Settings settings = engine.settings;
    Hello hello =
        new Hello(
            to.id,
            settings.receiveWindow(),
            settings.maxMessageSize(),
            settings.peerTimeout().toMillis(),
            engine.version,
            engine.takesBatches);
    return hello.encode();
  }

  void say(Connection to, Kind kind, long argument) {
    if (!to.hasEnded() && to.lostWith == 0) {
      engine.sender.control(to, kind, argument, MemorySegment.NULL);
    }
  }

  /** Returns the credit of a message that has been taken, once a batch has come together. */
  void taken(Connection sender, long headerAndBodySize) {
    FlowControl flow = sender.flow;
    flow.owed += FlowControl.cost(headerAndBodySize);
    if (flow.owed >= creditBatch) {
      repay(sender);
    }
  }

  /**
   * Returns less than a batch if the sender has no credit left. Untaken messages may fill so much
   * of the window that a batch never comes together. Called at each tick, and when a message is
   * taken as it arrives: a receiver that works off a backlog soon has a batch anyway.
   */
  void unblock(Connection sender) {
    FlowControl flow = sender.flow;
    if (flow.held + flow.owed >= window && flow.owed > 0) {
      repay(sender);
    }
  }

  private void repay(Connection sender) {
    if (engine.managed) {
      say(sender, Kind.CREDIT, sender.flow.owed);
    }
    sender.flow.owed = 0;
  }

  void arrived(Inbound message) {
    if (!engine.managed) {
      accept(message, engine.connections.withHandle(message.replyEndpoint));
      return;
    }
    long first = message.headerSize < Long.BYTES ? -1 : message.words[0];
    Kind kind = WireFormat.kindOf(first);
    Connection sender = senderOf(message, kind, first);
    if (sender == null || sender.hasEnded()) {
      engine.mailbox.drop(message);
      return;
    }
    String violation;
    if (kind == null || message.headerSize < kind.prefixSize()) {
      violation = "it sent a message of an unknown kind, or with too short a header";
    } else if ((kind == Kind.HELLO || kind == Kind.DIAL) != (sender.state == State.CONNECTING)) {
      violation = "its hello is missing or came twice";
    } else if (kind == Kind.BATCH && engine.takesBatches && !message.isRendezvous()) {
      engine.batches.begin(sender, message);
      return;
    } else {
      message.kind = kind;
      message.prefixSize = kind.prefixSize();
      if (!kind.isControl()) {
        message.label = WireFormat.idOf(first);
        accept(message, sender);
        return;
      }
      sender.liveness.heard();
      violation = obey(sender, message);
    }
    engine.mailbox.drop(message);
    if (violation != null) {
      engine.connections.end(sender, Failures.violation(sender, violation));
    }
  }

  private @Nullable Connection senderOf(Inbound message, @Nullable Kind kind, long first) {
    if (kind == Kind.DIAL) {
      message.prefixSize = kind.prefixSize();
      return engine.addresses.dialled(message);
    }
    return kind == Kind.HELLO
        ? engine.connections.withHandle(message.replyEndpoint)
        : engine.connections.withId(WireFormat.senderOf(first));
  }

  private void accept(Inbound message, @Nullable Connection sender) {
    engine.countArrival(sender, message.size);
    engine.mailbox.hold(message, sender);
    if (message.size > engine.maxMessageSize) {
      Log.warn("Dropped " + message.describe(engine) + ", over the maxMessageSize");
      engine.mailbox.drop(message);
    } else {
      engine.mailbox.offer(message);
    }
  }

  /** Acts on a control message, and returns what is wrong with it, if anything. */
  private @Nullable String obey(Connection sender, Inbound message) {
    long argument = message.words[1];
    switch (message.kind) {
      case HELLO, DIAL -> {
        return greet(sender, message);
      }
      case CREDIT -> {
        if (argument < 0 || argument > MOST_CREDIT || sender.flow.credit > MOST_CREDIT) {
          return "it granted a credit of " + argument;
        }
        engine.sender.grant(sender, argument);
      }
      case GOODBYE -> engine.closer.goodbyeArrived(sender, argument);
      case ACKNOWLEDGE -> engine.closer.acknowledgementArrived(sender, argument);
      case DONE -> engine.closer.doneArrived(sender);
      case REFUSAL -> refused(sender, argument, message);
      case ATTACH -> {
        if (message.headerSize() < Long.BYTES) {
          return "it asked for a region without naming it";
        }
        engine.exports.attachArrived(sender, argument, message.words[2]);
      }
      case ATOMIC -> {
        if (!engine.exports.atomicArrived(sender, argument, message)) {
          return "it asked for an atomic outside the regions that it may write to";
        }
      }
      case RESULT -> {
        if (message.headerSize() < Long.BYTES
            || !engine.attachments.resultArrived(sender, argument, message.words[2])) {
          return "it answered an atomic that nobody asked for";
        }
      }
      case BATCH -> {
        return "it sent a batch by rendezvous, or without leave";
      }
      case GRANT -> engine.attachments.grantArrived(sender, argument);
      case REVOKE -> engine.attachments.revokeArrived(sender, argument);
      case RELEASE -> engine.exports.releaseArrived(sender, argument);
      default -> {
        // A heartbeat has done its work by arriving.
      }
    }
    return null;
  }

  private @Nullable String greet(Connection sender, Inbound message) {
    // Even to a peer that is about to be refused, so that it too can name the mismatch.
    sayHello(sender);
    Hello hello;
    try {
      hello = Hello.decode(message.words, message.headerSize);
    } catch (IllegalArgumentException e) {
      return e.getMessage();
    }
    if (hello.ucx().minor() != engine.version.minor()) {
      Log.warn(
          sender
              + " runs UCX "
              + hello.ucx()
              + " and this side "
              + engine.version
              + "; mixed versions often fail or hang");
    }
    sender.batches = hello.takesBatches() ? new BatchWriter(engine, sender) : null;
    sender.idAtPeer = hello.senderId();
    sender.flow.credit = Math.min(hello.window(), MOST_CREDIT);
    sender.peerMaxMessageSize = hello.maxMessageSize();
    sender.liveness.heartbeatNanos =
        TimeUnit.MILLISECONDS.toNanos(hello.peerTimeoutMillis()) / HEARTBEATS_PER_TIMEOUT;
    engine.connections.open(sender);
    return null;
  }

  private void refused(Connection sender, long correlation, Inbound message) {
    String reason = "at " + sender + ", " + new String(message.header().toArray(JAVA_BYTE), UTF_8);
    if (correlation == 0) {
      Log.warn("A message was not handled: " + reason);
    } else {
      engine.receiver.failReply(sender, correlation, new MessageRejectedException(reason));
    }
  }
}
