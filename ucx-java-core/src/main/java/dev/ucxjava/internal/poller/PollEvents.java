package dev.ucxjava.internal.poller;

import dev.ucxjava.UcxException;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.Operation;
import dev.ucxjava.internal.connection.Outcome;
import dev.ucxjava.internal.memory.Payloads;
import dev.ucxjava.internal.poller.PollEvent.Kind;
import dev.ucxjava.internal.transfer.InboundMessage;
import dev.ucxjava.internal.transfer.Mailbox;
import dev.ucxjava.internal.transfer.ReceiveOperation;
import java.util.Objects;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * What a poller's engine has reported and its owner has yet to hear, in a ring of reused events.
 */
final class PollEvents implements Outcome, Mailbox.Reader {
  private final Payloads payloads;
  private PollEvent[] ring;
  private int head;
  private int size;
  private boolean reporting;

  PollEvents(Payloads payloads) {
    this.payloads = payloads;
    this.ring = new PollEvent[] {new PollEvent(payloads)};
  }

  boolean isEmpty() {
    return size == 0;
  }

  void add(Kind kind, @Nullable LinkCore link, @Nullable Object detail) {
    next(kind, link).detail = detail;
  }

  void defer(Runnable task) {
    add(Kind.TASK, null, task);
  }

  @Override
  public void messageArrived(InboundMessage message) {
    add(Kind.MESSAGE, null, message);
  }

  @Override
  public void unmatched(@Nullable Connection sender, long tag, long messageSize) {
    PollEvent event = next(Kind.UNMATCHED, LinkCore.of(sender));
    event.tag = tag;
    event.size = messageSize;
  }

  @Override
  public boolean isShared() {
    return true;
  }

  @Override
  public void ended(Operation operation) {
    LinkCore link = LinkCore.of(operation.connection());
    PollEvent event;
    if (operation.failure() != null) {
      event = next(Kind.FAILED, link);
      event.detail = operation.failure();
    } else if (operation instanceof ReceiveOperation receive) {
      event = next(Kind.RECEIVED, link);
      event.tag = receive.tag();
      event.size = receive.size();
      if (receive.isStaged()) {
        event.copy.takeFrom(receive);
      }
    } else {
      event = next(Kind.SENT, link);
    }
    event.token = operation.token();
  }

  /**
   * Reports the events that are there now; those that the handler causes wait for the next poll.
   */
  <H> int report(H handler, BiConsumer<PollEvent, H> reporter) {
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
        PollEvent event = removeOldest();
        if (ready(event)) {
          reporter.accept(event, handler);
        }
      }
      return reported;
    } finally {
      reporting = false;
    }
  }

  /** Does what the events owe, such as releasing memory, and tells nobody. */
  void discard() {
    while (size > 0) {
      PollEvent event = removeOldest();
      event.copy.discard();
      if (event.takeDetail() instanceof Runnable task) {
        task.run();
      }
    }
  }

  /** Does the event's own work, and returns whether the user is to hear of it. */
  private static boolean ready(PollEvent event) {
    if (event.kind == Kind.RECEIVED) {
      UcxException failure = event.copy.run();
      if (failure != null) {
        event.kind = Kind.FAILED;
        event.detail = failure;
      }
    } else if (event.kind == Kind.TASK) {
      ((Runnable) Objects.requireNonNull(event.takeDetail())).run();
      return false;
    } else if (event.kind == Kind.WRITABLE) {
      // The retry that it invites would throw on a link that the owner has closed since.
      return !Objects.requireNonNull(event.link).isReleased();
    }
    return true;
  }

  private PollEvent removeOldest() {
    PollEvent event = ring[head];
    // Starting over when empty keeps a quiet loop on the same few events, and in the cache.
    head = --size == 0 ? 0 : (head + 1) & (ring.length - 1);
    return event;
  }

  @SuppressWarnings("ReferenceEquality")
  private PollEvent next(Kind kind, @Nullable LinkCore link) {
    if (size == ring.length) {
      grow();
    }
    PollEvent event = ring[(head + size++) & (ring.length - 1)];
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
    PollEvent[] larger = new PollEvent[2 * ring.length];
    for (int i = 0; i < larger.length; i++) {
      larger[i] = i < size ? ring[(head + i) & (ring.length - 1)] : new PollEvent(payloads);
    }
    ring = larger;
    head = 0;
  }
}
