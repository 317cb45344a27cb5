package dev.ucxjava.ucxx;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.ucxjava.BackPressureException;
import dev.ucxjava.Endpoint;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One connection's sends. A call of Python's may be several messages, which must go out together or
 * not at all, so the limit on unfinished sends is kept here and not by the worker.
 *
 * <p>A disconnect can overtake messages, and UCXX then fails the receives that they were for. It
 * has no goodbye, so every tag message to it asks for UCX's acknowledgement, and a close waits for
 * those. That covers only a message's first packet, and no active message, so a close also lingers
 * after those.
 */
final class Outbox {
  static final int MESSAGE_ID = 0;

  private static final long LIMIT = 128 << 20;
  private static final long COST_OF_A_SEND = 1024;

  /** Python's own sends under this size do not wait for their receive, and programs rely on it. */
  private static final long SMALL = 8192;

  /** With this much unacknowledged, small sends wait too, and so slow their caller. */
  private static final long WINDOW = 32 << 20;

  private static final long ONE_PACKET = 1024;
  private static final Duration LINGER = Duration.ofMillis(250);

  private final Endpoint endpoint;
  private final Dialect dialect;
  private final CompletableFuture<Long> drained = new CompletableFuture<>();

  // Guarded by this.
  private long messagesSent;
  private long unfinishedCost;
  private long lingerUntil = System.nanoTime();
  private boolean closed;

  Outbox(Endpoint endpoint, Dialect dialect) {
    this.endpoint = endpoint;
    this.dialect = dialect;
  }

  CompletableFuture<@Nullable Void> sendTagged(long tag, List<MemorySegment> parts) {
    if (dialect == Dialect.UCX_PY) {
      return send(parts, false, part -> endpoint.send(tag, part));
    }
    boolean detached = parts.stream().allMatch(Outbox::isSmall) && hasRoomInWindow();
    CompletableFuture<@Nullable Void> acknowledged =
        send(
            detached ? parts.stream().map(Outbox::copyOf).toList() : parts,
            parts.stream().anyMatch(part -> part.byteSize() > ONE_PACKET),
            part -> endpoint.sendSync(tag, part));
    return detached && !acknowledged.isDone() && endpoint.isOpen()
        ? CompletableFuture.completedFuture(null)
        : acknowledged;
  }

  CompletableFuture<@Nullable Void> sendMessage(MemorySegment body) {
    MemorySegment header = Headers.ofMessage(dialect, body);
    return send(
        List.of(body),
        dialect == Dialect.UCXX,
        part -> endpoint.sendMessage(MESSAGE_ID, header, part));
  }

  /** Takes no more sends. Once the last has ended, gives the number of messages sent in all. */
  CompletableFuture<Long> close() {
    synchronized (this) {
      closed = true;
    }
    settle(0, false);
    return drained;
  }

  /** Hands each part to {@code post}, with no other send between them. */
  private CompletableFuture<@Nullable Void> send(
      List<MemorySegment> parts,
      boolean lingers,
      Function<MemorySegment, CompletableFuture<?>> post) {
    long cost = parts.stream().mapToLong(Outbox::costOf).sum();
    List<CompletableFuture<?>> sends = new ArrayList<>(parts.size());
    synchronized (this) {
      if (closed) {
        throw new IllegalStateException(endpoint + " is closed");
      }
      if (unfinishedCost >= LIMIT) {
        return CompletableFuture.failedFuture(
            new BackPressureException(
                "unfinished sends to %s hold %d bytes; wait for some of them"
                    .formatted(Handshake.peerOf(endpoint), unfinishedCost)));
      }
      try {
        for (MemorySegment part : parts) {
          CompletableFuture<?> send = post.apply(part);
          if (send.isCompletedExceptionally() && endpoint.isOpen()) {
            abortIfBegun(sends);
            return CompletableFuture.failedFuture(send.exceptionNow());
          }
          sends.add(send);
        }
      } catch (RuntimeException | Error e) {
        abortIfBegun(sends);
        throw e;
      }
      messagesSent += parts.size();
      unfinishedCost += cost;
    }
    // A copy, since a cancel must neither reach one of the parts nor skip the accounts.
    return Futures.all(sends).whenComplete((_, _) -> settle(cost, lingers)).copy();
  }

  /** The peer would take the next message for the missing part. */
  private void abortIfBegun(List<CompletableFuture<?>> sends) {
    if (!sends.isEmpty()) {
      endpoint.abort();
    }
  }

  private synchronized void settle(long cost, boolean lingers) {
    unfinishedCost -= cost;
    if (lingers) {
      lingerUntil = System.nanoTime() + LINGER.toNanos();
    }
    if (closed && unfinishedCost == 0) {
      long sent = messagesSent;
      Futures.unlessEndedWithin(
          Duration.ofNanos(lingerUntil - System.nanoTime()), drained, () -> drained.complete(sent));
    }
  }

  private synchronized boolean hasRoomInWindow() {
    return unfinishedCost < WINDOW;
  }

  private static boolean isSmall(MemorySegment part) {
    return part.byteSize() < SMALL && !Headers.isOnDevice(part);
  }

  private static MemorySegment copyOf(MemorySegment part) {
    return MemorySegment.ofArray(part.toArray(JAVA_BYTE));
  }

  private static long costOf(MemorySegment part) {
    if (!part.scope().isAlive()) {
      throw new IllegalStateException("the arena of a segment to send is closed");
    }
    return COST_OF_A_SEND + (Headers.isOnDevice(part) ? 0 : part.byteSize());
  }
}
