package dev.ucxjava;

import dev.ucxjava.internal.engine.Inbound;
import dev.ucxjava.internal.engine.Operation;
import dev.ucxjava.internal.engine.Outcome;
import dev.ucxjava.internal.engine.Receive;
import dev.ucxjava.internal.memory.Block;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What a poller's engine has reported and its owner has yet to hear, in a ring of reused events.
 */
final class PollEvents implements Outcome {
  enum Kind {
    CONNECTED,
    SENT,
    RECEIVED,
    FAILED,
    UNMATCHED,
    MESSAGE,
    WRITABLE,
    CLOSED,
    TASK
  }

  private static final class Event {
    Kind kind = Kind.TASK;
    @Nullable Link link;
    long token;
    long tag;
    long size;

    /** The failure, message, task or copy that some kinds carry. */
    @Nullable Object detail;

    @Nullable MemorySegment copyTarget;
    long copyOffset;
  }

  private final PollerCore core;
  private final PolledMessage message;
  private Event[] ring = {new Event()};
  private int head;
  private int size;
  private boolean reporting;

  PollEvents(PollerCore core) {
    this.core = core;
    this.message = new PolledMessage(core);
  }

  boolean isEmpty() {
    return size == 0;
  }

  void add(Kind kind, @Nullable Link link, @Nullable Object detail) {
    next(kind, link).detail = detail;
  }

  void addUnmatched(@Nullable Link link, long tag, long messageSize) {
    Event event = next(Kind.UNMATCHED, link);
    event.tag = tag;
    event.size = messageSize;
  }

  @Override
  public boolean isShared() {
    return true;
  }

  @Override
  public void ended(Operation operation) {
    Link link = PollerCore.linkOf(operation.connection());
    Event event;
    if (operation.failure() != null) {
      event = next(Kind.FAILED, link);
      event.detail = operation.failure();
    } else if (operation instanceof Receive receive) {
      event = next(Kind.RECEIVED, link);
      event.tag = receive.tag();
      event.size = receive.size();
      if (receive.copyTarget() != null) {
        event.copyTarget = receive.copyTarget();
        event.copyOffset = receive.copyOffset();
        event.detail = receive.takeBlock();
      }
    } else {
      event = next(Kind.SENT, link);
    }
    event.token = operation.token();
  }

  /**
   * Reports the events that are there now; those that the handler causes wait for the next poll.
   */
  int report(PollHandler handler) {
    if (reporting) {
      throw new IllegalStateException("a poll handler must not poll");
    }
    if (size == 0) {
      return 0;
    }
    reporting = true;
    try {
      int reported = 0;
      for (int due = size; reported < due && size > 0; reported++) {
        reportOldest(handler);
      }
      return reported;
    } finally {
      reporting = false;
    }
  }

  /** Does what the events owe, such as releasing memory, and tells nobody. */
  void discard() {
    while (size > 0) {
      Event event = removeOldest();
      Object detail = event.detail;
      event.detail = null;
      if (detail instanceof Block block) {
        block.release();
      } else if (detail instanceof Runnable task) {
        task.run();
      }
    }
  }

  private void reportOldest(PollHandler handler) {
    // The handler may add events, and so reuse this one: read it first.
    Event event = removeOldest();
    Kind kind = event.kind;
    Link link = event.link;
    Object detail = event.detail;
    if (detail != null) {
      event.detail = null;
    }
    if (kind == Kind.SENT) {
      handler.onSent(Objects.requireNonNull(link), event.token);
    } else if (kind == Kind.RECEIVED) {
      reportReceived(event, (Block) detail, handler);
    } else if (kind == Kind.UNMATCHED) {
      handler.onUnmatched(link, event.tag, event.size);
    } else if (detail instanceof Inbound inbound) {
      message.offer(inbound, handler);
    } else if (detail instanceof Runnable task) {
      task.run();
    } else if (kind == Kind.FAILED) {
      handler.onFailed(link, event.token, (UcxException) Objects.requireNonNull(detail));
    } else if (kind == Kind.CONNECTED) {
      handler.onConnected(Objects.requireNonNull(link));
    } else if (kind == Kind.WRITABLE) {
      reportWritable(Objects.requireNonNull(link), handler);
    } else {
      handler.onClosed(Objects.requireNonNull(link), (UcxException) detail);
    }
  }

  /** The retry that it invites would throw on a link that the owner has closed since. */
  private static void reportWritable(Link link, PollHandler handler) {
    if (!link.isReleased()) {
      handler.onWritable(link);
    }
  }

  private void reportReceived(Event event, @Nullable Block copy, PollHandler handler) {
    MemorySegment target = event.copyTarget;
    if (copy != null && target != null) {
      event.copyTarget = null;
      try {
        core.engine.payloads.copyOut(copy, target, event.copyOffset, event.size);
      } catch (UcxException e) {
        handler.onFailed(event.link, event.token, e);
        return;
      }
    }
    handler.onReceived(event.link, event.token, event.tag, event.size);
  }

  private Event removeOldest() {
    Event event = ring[head];
    // Starting over when empty keeps a quiet loop on the same few events, and in the cache.
    head = --size == 0 ? 0 : (head + 1) & (ring.length - 1);
    return event;
  }

  @SuppressWarnings("ReferenceEquality")
  private Event next(Kind kind, @Nullable Link link) {
    if (size == ring.length) {
      grow();
    }
    Event event = ring[(head + size++) & (ring.length - 1)];
    // Skipping an unchanged reference skips the collector's barrier.
    if (event.kind != kind) {
      event.kind = kind;
    }
    if (event.link != link) {
      event.link = link;
    }
    return event;
  }

  private void grow() {
    Event[] larger = new Event[2 * ring.length];
    for (int i = 0; i < larger.length; i++) {
      larger[i] = i < size ? ring[(head + i) & (ring.length - 1)] : new Event();
    }
    ring = larger;
    head = 0;
  }
}
