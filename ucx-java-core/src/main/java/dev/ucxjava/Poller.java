package dev.ucxjava;

import dev.ucxjava.internal.connect.Acceptor;
import dev.ucxjava.internal.poller.MessageCursor;
import dev.ucxjava.internal.poller.PollEvent;
import dev.ucxjava.internal.poller.PollerCore;
import dev.ucxjava.internal.transfer.ReceiveOperation;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A worker for an event loop: the same engine and wires, with no thread, lock, future or garbage.
 * Nothing happens unless its owner polls, not even a heartbeat. A poll seldom reads the clock, so a
 * loop that neither sleeps in {@link #await} nor calls {@link #progress()} must poll 50 times in a
 * peer timeout.
 *
 * <p>It and its links belong to the thread that made it; any other gets a {@link
 * WrongThreadException}, except from {@link #wakeUp()} and the closes. Each operation carries a
 * token of the caller's choice, and ends in one call of the {@link PollHandler} with that token.
 */
public final class Poller implements AutoCloseable {
  private final PollerCore core;
  private final MessageCursor cursor;
  private final BiConsumer<PollEvent, PollHandler> reporter = this::report;
  private final Consumer<PollHandler> messageCall;

  Poller(PollerCore core) {
    this.core = core;
    this.cursor = new MessageCursor(core);
    PolledMessage message = new PolledMessage(cursor);
    this.messageCall = handler -> handler.onMessage(message);
  }

  /** Accepts connections; each is reported by {@link PollHandler#onConnected}. */
  public Listener listen(InetSocketAddress address) {
    Acceptor acceptor = core.listen(address);
    Listener listener = listenerOf(acceptor);
    core.acceptAll(acceptor, link -> new Link(link, listener));
    return listener;
  }

  /** Listens, and leaves the answer to each client to {@code onRequest}, which a poll calls. */
  public Listener listen(InetSocketAddress address, Consumer<ConnectionRequest> onRequest) {
    Objects.requireNonNull(onRequest, "onRequest");
    Acceptor acceptor = core.listen(address);
    Listener listener = listenerOf(acceptor);
    core.offerAll(
        acceptor, client -> onRequest.accept(new ConnectionRequest(core, listener, client)));
    return listener;
  }

  /**
   * Accepts a client of this or another poller's listener. The link goes on as a dialled one does.
   *
   * @throws ConnectFailedException if the client has left or been answered
   * @throws IllegalArgumentException if the listener has another context or wire
   */
  public Link accept(ConnectionRequest request) {
    return core.accept(request.poller, request.client, link -> new Link(link, request.listener))
        .front(Link.class);
  }

  /**
   * Starts to connect. The link can be used after {@link PollHandler#onConnected}; a failure is
   * reported by {@link PollHandler#onClosed}.
   *
   * @throws ConnectFailedException if it cannot even be tried
   */
  public Link connect(InetSocketAddress address) {
    return core.connect(address, link -> new Link(link, null)).front(Link.class);
  }

  /**
   * As {@link #connect(InetSocketAddress)}, from a local address unless that is null, and with a
   * timeout in place of the poller's.
   */
  public Link connect(
      InetSocketAddress address, @Nullable InetSocketAddress from, Duration timeout) {
    return core.connect(address, from, timeout, link -> new Link(link, null)).front(Link.class);
  }

  /** As {@link Link#receive}, from any peer. */
  public void receive(long tag, MemorySegment into, long offset, long length, long token) {
    core.receive(tag, ReceiveOperation.EXACT, into, offset, length, token);
  }

  /** As {@link Link#receive}, for the next message from any peer that the filter selects. */
  public void receive(TagFilter filter, MemorySegment into, long offset, long length, long token) {
    core.receive(filter.tag(), filter.mask(), into, offset, length, token);
  }

  /** As {@link Link#cancel}, for a receive from any peer. */
  public boolean cancel(long token) {
    return core.cancel(token);
  }

  /**
   * Has the active messages with that id reported by {@link PollHandler#onMessage}. Those that have
   * arrived by the time the registration is closed are still reported.
   *
   * @throws IllegalStateException if the id is registered
   */
  public Registration acceptMessages(int id) {
    return core.acceptMessages(id)::run;
  }

  /** Does what can be done without waiting, and returns how many events it reported. */
  public int poll(PollHandler handler) {
    return core.poll(handler, reporter);
  }

  /**
   * Moves transfers on and learns of lost peers, but keeps the events for the next poll; so a
   * handler that runs for long may call it too. Returns whether there was anything to do.
   */
  public boolean progress() {
    return core.progress();
  }

  /**
   * Sleeps until there is an event to poll, {@link #wakeUp()} is called, the thread is interrupted
   * or the time is up; times are rounded up to milliseconds. Returns whether there is an event.
   */
  public boolean await(long timeout, TimeUnit unit) {
    return core.await(unit.toNanos(timeout));
  }

  /** Ends the current or next {@link #await}. For any thread. */
  public void wakeUp() {
    core.wakeUp();
  }

  /** The most bytes that an active message's header may have. */
  public int maxHeaderSize() {
    return core.maxHeaderSize();
  }

  /** As {@link Worker#stats()}. */
  public WorkerStats stats() {
    return core.stats();
  }

  /** As {@link Worker#dump()}. */
  public String dump() {
    return core.dump();
  }

  /**
   * Closes all links in order, waiting at most the close timeout, and reports nothing more. Called
   * by another thread while the owner lives, it returns at once and the owner's next call closes.
   */
  @Override
  public void close() {
    core.close();
  }

  private Listener listenerOf(Acceptor acceptor) {
    return new Listener(acceptor.localAddress(), () -> core.runAsOwner(acceptor::close));
  }

  private void report(PollEvent event, PollHandler handler) {
    Link link = Link.of(event.link());
    switch (event.kind()) {
      case SENT -> handler.onSent(Objects.requireNonNull(link), event.token());
      case RECEIVED -> handler.onReceived(link, event.token(), event.tag(), event.size());
      case UNMATCHED -> handler.onUnmatched(link, event.tag(), event.size());
      case MESSAGE -> cursor.report(event, handler, messageCall);
      case FAILED ->
          handler.onFailed(link, event.token(), Objects.requireNonNull(event.takeFailure()));
      case CONNECTED -> handler.onConnected(Objects.requireNonNull(link));
      case WRITABLE -> handler.onWritable(Objects.requireNonNull(link));
      case CLOSED -> handler.onClosed(Objects.requireNonNull(link), event.takeFailure());
      case TASK -> throw new IllegalStateException("a task is run, not reported");
    }
  }
}
