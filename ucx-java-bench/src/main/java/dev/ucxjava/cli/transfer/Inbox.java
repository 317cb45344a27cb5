package dev.ucxjava.cli.transfer;

import dev.ucxjava.ActiveMessage;
import dev.ucxjava.Endpoint;
import dev.ucxjava.EndpointClosedException;
import dev.ucxjava.PeerFailedException;
import dev.ucxjava.TagFilter;
import dev.ucxjava.Worker;
import dev.ucxjava.cli.Failure;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A worker's incoming messages of the chosen kind, for threads that each read one endpoint's. */
public final class Inbox {
  /** How long an active message may be on its way to the handler when its endpoint has ended. */
  private static final Duration DISPATCH_TIME = Duration.ofSeconds(3);

  /** A message that is held, and whose body has yet to be fetched. */
  public record Arrival(
      Optional<Endpoint> sender,
      MemorySegment header,
      long size,
      Function<MemorySegment, CompletableFuture<@Nullable Void>> fetcher,
      Runnable dropper) {
    public CompletableFuture<@Nullable Void> receiveInto(MemorySegment segment) {
      return fetcher.apply(segment);
    }

    /** Lets go of it, unless it is being received. */
    public void drop() {
      dropper.run();
    }
  }

  private final Worker worker;
  private final CommonOptions options;
  private final Queue<Arrival> waiting = new ArrayDeque<>();
  private long handled;

  private Inbox(Worker worker, CommonOptions options) {
    this.worker = worker;
    this.options = options;
  }

  /** Call it before the worker has a connection: the plain wire drops what has no handler. */
  public static Inbox of(Worker worker, CommonOptions options) {
    Inbox inbox = new Inbox(worker, options);
    if (options.api() == CommonOptions.Api.AM) {
      worker.onMessage(options.id(), inbox::hold);
    }
    return inbox;
  }

  /** The next message from that endpoint, or empty if it has ended and none is left. */
  public Optional<Arrival> next(Endpoint from, Duration limit) {
    String what = options.describeMessages() + " from " + Summary.peerOf(from);
    return options.api() == CommonOptions.Api.TAG
        ? nextTagged(from, limit, what)
        : nextActive(from, limit, what);
  }

  /** Drops the messages of an endpoint that nobody will read any more. */
  public void dropAllOf(Endpoint from) {
    List<Arrival> left;
    synchronized (this) {
      left = waiting.stream().filter(each -> each.sender().equals(Optional.of(from))).toList();
      waiting.removeIf(each -> each.sender().equals(Optional.of(from)));
    }
    left.forEach(Arrival::drop);
  }

  private Optional<Arrival> nextTagged(Endpoint from, Duration limit, String what) {
    var claim = from.claim(TagFilter.of(options.tag()));
    CompletableFuture<Optional<Arrival>> arrival =
        claim.handle(
            (message, failure) -> {
              if (failure instanceof EndpointClosedException
                  || failure instanceof PeerFailedException) {
                return Optional.empty();
              } else if (failure != null) {
                throw Failure.of(failure);
              }
              return Optional.of(
                  new Arrival(
                      message.sender(),
                      MemorySegment.NULL,
                      message.size(),
                      message::receiveInto,
                      message::close));
            });
    return ConnectionOptions.await(arrival, limit, what);
  }

  private synchronized Optional<Arrival> nextActive(Endpoint from, Duration limit, String what) {
    CompletableFuture<?> closed = from.closed();
    var _ = closed.whenComplete((_, _) -> wake());
    try {
      if (!awaitUntil(() -> firstFrom(from).isPresent() || closed.isDone(), limit)) {
        throw Failure.timedOut(limit, what);
      }
      awaitUntil(() -> firstFrom(from).isPresent() || allHandled(), DISPATCH_TIME);
    } catch (InterruptedException e) {
      throw Failure.interrupted(what);
    } finally {
      closed.cancel(false);
    }
    Optional<Arrival> arrival = firstFrom(from);
    arrival.ifPresent(waiting::remove);
    return arrival;
  }

  private synchronized CompletableFuture<?> hold(ActiveMessage message) {
    CompletableFuture<@Nullable Void> fetched = new CompletableFuture<>();
    waiting.add(
        new Arrival(
            message.sender(),
            message.header(),
            message.size(),
            into -> message.receiveInto(into).whenComplete((_, _) -> fetched.complete(null)),
            () -> fetched.complete(null)));
    handled++;
    notifyAll();
    return fetched;
  }

  /** A plain-wire message may not say who sent it; it goes to whoever asks first. */
  private Optional<Arrival> firstFrom(Endpoint from) {
    return waiting.stream().filter(next -> next.sender().orElse(from).equals(from)).findFirst();
  }

  private boolean allHandled() {
    return handled >= worker.stats().traffic().messagesReceived();
  }

  private synchronized void wake() {
    notifyAll();
  }

  private boolean awaitUntil(BooleanSupplier condition, Duration limit)
      throws InterruptedException {
    long deadline = System.nanoTime() + limit.toNanos();
    while (!condition.getAsBoolean()) {
      long left = deadline - System.nanoTime();
      if (left <= 0) {
        return false;
      }
      TimeUnit.NANOSECONDS.timedWait(this, left);
    }
    return true;
  }
}
