package dev.ucxjava.ucxx;

import dev.ucxjava.BackPressureException;
import dev.ucxjava.Endpoint;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One connection's sends. A call of Python's may be several messages, which must go out together or
 * not at all, so the limit on unfinished sends is kept here and not by the worker.
 */
final class Outbox {
  static final long LIMIT = 128 << 20;
  private static final long COST_OF_A_SEND = 1024;

  private final Endpoint endpoint;
  private final CompletableFuture<Long> drained = new CompletableFuture<>();
  private long messagesSent;
  private long unfinishedCost;
  private boolean closed;

  Outbox(Endpoint endpoint) {
    this.endpoint = endpoint;
  }

  /** Hands each part to {@code post}, with no other send between them. */
  CompletableFuture<@Nullable Void> send(
      List<MemorySegment> parts, Function<MemorySegment, CompletableFuture<?>> post) {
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
        parts.forEach(part -> sends.add(post.apply(part)));
      } catch (RuntimeException | Error e) {
        if (!sends.isEmpty()) {
          // The peer would take the next message for the missing part.
          endpoint.abort();
        }
        throw e;
      }
      messagesSent += parts.size();
      unfinishedCost += cost;
    }
    // A copy, since a cancel must neither reach one of the parts nor skip the accounts.
    return Futures.all(sends).whenComplete((_, _) -> settle(cost)).copy();
  }

  /** Takes no more sends. Once the last has ended, gives the number of messages sent in all. */
  CompletableFuture<Long> close() {
    synchronized (this) {
      closed = true;
    }
    settle(0);
    return drained;
  }

  private void settle(long cost) {
    long total;
    synchronized (this) {
      unfinishedCost -= cost;
      if (!closed || unfinishedCost > 0) {
        return;
      }
      total = messagesSent;
    }
    drained.complete(total);
  }

  private static long costOf(MemorySegment part) {
    if (!part.scope().isAlive()) {
      throw new IllegalStateException("the arena of a segment to send is closed");
    }
    return COST_OF_A_SEND + (Headers.isOnDevice(part) ? 0 : part.byteSize());
  }
}
