package dev.ucxjava.ucxx;

import dev.ucxjava.Endpoint;
import dev.ucxjava.EndpointClosedException;
import dev.ucxjava.TagFilter;
import dev.ucxjava.TagMessage;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One connection's tag receives. An object or a list is several messages on one tag, so the
 * receives of a tag take turns: each is posted when the one before has claimed all that it needs.
 */
final class TagInbox {
  private final Endpoint endpoint;
  private final Ending ending;

  /** For each tag that has a receive under way, those behind it. Guarded by this. */
  private final Map<Long, Queue<Turn<?, ?, ?>>> lines = new HashMap<>();

  TagInbox(Endpoint endpoint, Ending ending) {
    this.endpoint = endpoint;
    this.ending = ending;
  }

  /** Receives one message, which the next receive need not wait for. */
  <T> Receipt<T> receiveOne(long tag, Supplier<CompletableFuture<T>> post) {
    return enter(
        new Turn<T, T, T>(
            tag,
            false,
            post,
            CompletableFuture::completedFuture,
            CompletableFuture::completedFuture));
  }

  /**
   * Receives the messages of one call.
   *
   * @param claimRest is given the first, and claims the others
   * @param fetch receives what was claimed
   */
  <C, T> Receipt<T> receiveSeveral(
      long tag,
      Function<TagMessage, CompletableFuture<C>> claimRest,
      Function<C, CompletableFuture<T>> fetch) {
    return enter(new Turn<>(tag, true, () -> claim(tag), claimRest, fetch));
  }

  CompletableFuture<TagMessage> claim(long tag) {
    return unlessClosed(() -> endpoint.claim(TagFilter.of(tag)));
  }

  private <T> Receipt<T> enter(Turn<?, ?, T> turn) {
    synchronized (this) {
      Queue<Turn<?, ?, ?>> line = lines.get(turn.tag);
      if (line != null) {
        line.add(turn);
        return turn;
      }
      turn.postNow();
      lines.put(turn.tag, new ArrayDeque<>());
    }
    serve(turn);
    return turn;
  }

  /** A loop, since a long line whose messages have all come would overflow the stack. */
  private void serve(@Nullable Turn<?, ?, ?> head) {
    Turn<?, ?, ?> turn = head;
    while (turn != null) {
      turn = turn.take();
    }
  }

  private synchronized @Nullable Turn<?, ?, ?> postNext(long tag) {
    Turn<?, ?, ?> next = Objects.requireNonNull(lines.get(tag)).poll();
    if (next == null) {
      lines.remove(tag);
    } else {
      next.postLate();
    }
    return next;
  }

  /** What would have been thrown at a caller who has since returned. */
  private <T> CompletableFuture<T> unlessClosed(Supplier<CompletableFuture<T>> post) {
    try {
      return post.get();
    } catch (RuntimeException e) {
      boolean closed = e instanceof IllegalStateException && !endpoint.isOpen();
      return CompletableFuture.failedFuture(
          closed ? new EndpointClosedException("a receive failed: " + e.getMessage()) : e);
    }
  }

  private final class Turn<F, C, T> extends Receipt<T> {
    private final long tag;
    private final boolean holdsLine;
    private final Supplier<CompletableFuture<F>> post;
    private final Function<F, CompletableFuture<C>> claimRest;
    private final Function<C, CompletableFuture<T>> fetch;

    /** The receive of its first message, once that is posted. Set under the inbox's lock. */
    private volatile @Nullable CompletableFuture<F> first;

    Turn(
        long tag,
        boolean holdsLine,
        Supplier<CompletableFuture<F>> post,
        Function<F, CompletableFuture<C>> claimRest,
        Function<C, CompletableFuture<T>> fetch) {
      this.tag = tag;
      this.holdsLine = holdsLine;
      this.post = post;
      this.claimRest = claimRest;
      this.fetch = fetch;
    }

    void postNow() {
      first = ending.unlessHungUp(post);
    }

    void postLate() {
      first = unlessClosed(post);
    }

    /** Returns the next turn, unless this one has to wait and will serve it later. */
    @Nullable Turn<?, ?, ?> take() {
      CompletableFuture<C> claimed = Objects.requireNonNull(first).thenCompose(claimRest);
      if (holdsLine && !claimed.isDone()) {
        Futures.onEnd(claimed, _ -> serve(finish(claimed)));
        return null;
      }
      return finish(claimed);
    }

    private @Nullable Turn<?, ?, ?> finish(CompletableFuture<C> claimed) {
      Turn<?, ?, ?> next = postNext(tag);
      follow(claimed.thenCompose(fetch).exceptionallyCompose(this::explain));
      return next;
    }

    /** Whoever withdrew it ends it, with a result of their own. */
    private CompletableFuture<T> explain(Throwable failure) {
      return Objects.requireNonNull(first).isCancelled()
          ? new CompletableFuture<>()
          : ending.explain(failure);
    }

    @Override
    boolean withdraw() {
      synchronized (TagInbox.this) {
        if (first == null) {
          Queue<Turn<?, ?, ?>> line = lines.get(tag);
          return line != null && line.remove(this);
        }
      }
      return Objects.requireNonNull(first).cancel(false);
    }
  }
}
