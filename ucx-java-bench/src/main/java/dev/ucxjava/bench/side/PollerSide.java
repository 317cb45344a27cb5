package dev.ucxjava.bench.side;

import dev.ucxjava.Context;
import dev.ucxjava.Link;
import dev.ucxjava.PollHandler;
import dev.ucxjava.PolledMessage;
import dev.ucxjava.Poller;
import dev.ucxjava.UcxException;
import dev.ucxjava.cli.Addresses;
import dev.ucxjava.cli.Failure;
import dev.ucxjava.cli.transfer.MessageMemory;
import dev.ucxjava.cli.transfer.UcxOptions;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The library's {@link Poller}, with tag or active messages. */
final class PollerSide extends PolledSide implements PollHandler {
  /** Nobody polls while the other contenders of a comparison have their turns. */
  private static final Duration PEER_TIMEOUT = Duration.ofHours(1);

  private final Place place;
  private final boolean spin;
  private final boolean tagged;
  private final Context context;
  private final MessageMemory memory;
  private final Poller poller;
  private LibraryBuffers buffers;
  private @Nullable Link link;
  private int sends;

  /** Negative while active messages have arrived ahead of the calls that expect them. */
  private int receives;

  PollerSide(Workload workload, Place place) {
    super(workload);
    this.place = place;
    spin = workload.spin();
    tagged = workload.api() == Workload.Api.TAG;
    context = UcxOptions.builder(place.settings()).build();
    memory = place.memory().open(context);
    poller =
        place.secret().applyTo(context.workerBuilder()).peerTimeout(PEER_TIMEOUT).buildPoller();
    poller.acceptMessages(ID);
    buffers = new LibraryBuffers(context, memory, workload.buffers(), 0);
  }

  @Override
  public String offer() {
    return place.server() ? Addresses.format(poller.listen(place.address()).localAddress()) : "";
  }

  @Override
  public void connect(String offer) {
    if (!place.server()) {
      poller.connect(Addresses.parse(offer));
    }
    long deadline = System.nanoTime() + FutureSide.TIME_TO_CONNECT.toNanos();
    while (link == null) {
      if (System.nanoTime() - deadline > 0) {
        throw Failure.timedOut("the client did not connect");
      }
      poller.await(1, TimeUnit.SECONDS);
      poller.poll(this);
    }
  }

  @Override
  public String transport() {
    return Transports.describe(link().transports());
  }

  @Override
  public void prepare(long size) {
    buffers.close();
    buffers = new LibraryBuffers(context, memory, workload.buffers(), size);
  }

  @Override
  MemorySegment out() {
    return buffers.out;
  }

  @Override
  MemorySegment in() {
    return buffers.in;
  }

  @Override
  void postSend() {
    while (!(tagged
        ? link().send(TAG, buffers.out, 0, buffers.size, 0)
        : link().sendMessage(ID, MemorySegment.NULL, buffers.out, 0, buffers.size, 0))) {
      poll();
    }
    sends++;
  }

  @Override
  void postReceive() {
    if (tagged) {
      link().receive(TAG, buffers.in, 0, buffers.size, 0);
    }
    receives++;
  }

  @Override
  void awaitSends(int unfinished) {
    while (sends > unfinished) {
      poll();
    }
  }

  @Override
  void awaitReceives(int unfinished) {
    while (receives > unfinished) {
      poll();
    }
  }

  @Override
  public void check() {
    buffers.check();
  }

  @Override
  public void onConnected(Link opened) {
    link = opened;
  }

  @Override
  public void onSent(Link on, long token) {
    sends--;
  }

  @Override
  public void onReceived(@Nullable Link on, long token, long tag, long size) {
    receives--;
  }

  @Override
  public void onMessage(PolledMessage message) {
    message.receiveInto(buffers.in, 0, 0);
  }

  @Override
  public void onFailed(@Nullable Link on, long token, UcxException failure) {
    throw failure;
  }

  @Override
  public void onClosed(Link on, @Nullable UcxException failure) {
    throw failure != null ? failure : Failure.failed("the peer closed the connection");
  }

  @Override
  public void close() {
    // The peer is not polling, so an orderly close would wait for its whole timeout.
    if (link != null) {
      link.abort();
    }
    poller.close();
    buffers.close();
    context.close();
  }

  private void poll() {
    if (poller.poll(this) == 0 && !spin) {
      poller.await(1, TimeUnit.SECONDS);
    }
  }

  private Link link() {
    return Objects.requireNonNull(link);
  }
}
