package dev.ucxjava.netty;

import dev.ucxjava.Link;
import dev.ucxjava.Transport;
import dev.ucxjava.UcxException;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.EventLoop;
import io.netty.channel.socket.SocketChannelConfig;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * What a socket's kernel side is to other transports: a byte stream over one link, with a buffer
 * each way, that outlives its channel to deliver what was written.
 *
 * <p>The link is bound to its home loop. The channel is nearly always there too, but Netty may move
 * it; so it only uses queues and volatile state, and each side prompts the other to look.
 */
final class Conduit {
  private enum Stage {
    OPENING,
    OPEN,
    /** The link has ended, and may still hold messages. */
    ENDED,
    /** The link is used no more. */
    RELEASED
  }

  final Inflow inflow;
  final Outflow outflow;

  private final Links links;
  private final EventLoop home;
  private final Link link;
  private final Runnable advance = this::advance;
  private Stage stage = Stage.OPENING;
  private @Nullable IOException loss;
  private @Nullable Future<?> lingering;
  private volatile Runnable promptChannel = () -> {};
  private volatile @Nullable Duration linger;
  private volatile boolean opened;
  private volatile @Nullable InetSocketAddress localAddress;
  private volatile List<Transport> transports = List.of();

  Conduit(Links links, EventLoop home, Link link) {
    this.links = links;
    this.home = home;
    this.link = link;
    this.inflow = new Inflow(links.context, link);
    this.outflow = new Outflow(links.context, link);
  }

  // For the channel's thread.

  /** Starts to receive, and to run {@code prompt} on the home loop when there is news. */
  void attach(SocketChannelConfig config, Runnable prompt) {
    promptChannel = prompt;
    inflow.start(config);
    outflow.start(config);
    promptHome();
  }

  boolean hasOpened() {
    return opened;
  }

  @Nullable InetSocketAddress localAddress() {
    return localAddress;
  }

  List<Transport> transports() {
    return transports;
  }

  /** Queues a chunk and takes it over; see {@link Outflow#add}. */
  void send(ByteBuf chunk, boolean usersMemory) {
    outflow.add(chunk, usersMemory);
    promptHome();
  }

  /** The next chunk that has arrived, which is then the caller's. */
  @Nullable ByteBuf take() {
    ByteBuf chunk = inflow.take();
    if (chunk != null && inflow.isHoldingBack()) {
      promptHome();
    }
    return chunk;
  }

  /** Drops all input, and closes in order once the output is delivered or cuts after that long. */
  void close(Duration lingerTime) {
    inflow.discard();
    linger = lingerTime;
    promptHome();
  }

  private void promptHome() {
    if (home.inEventLoop()) {
      advance();
      return;
    }
    try {
      home.execute(advance);
    } catch (RejectedExecutionException _) {
      // The loop is shutting down, and cuts its conduits as it does.
    }
  }

  // For the home loop.

  /** Sends the empty chunk that starts the stream. The next empty one ends it. */
  void greet() {
    if (stage == Stage.OPENING) {
      stage = Stage.OPEN;
      localAddress = link.localAddress().orElse(null);
      transports = link.transports();
      outflow.add(Unpooled.EMPTY_BUFFER, false);
      advance();
    }
  }

  void arrived(long tag, long size) {
    if (tag != Chunks.TAG || size > Chunks.MOST_BYTES) {
      abort(IoFailures.foreignPeer(tag, size));
    } else {
      advance();
    }
  }

  void sent(long token) {
    if (outflow.ended(token) || !opened) {
      opened = true;
      promptChannel.run();
    }
    if (linger != null || outflow.hasQueued()) {
      advance();
    }
  }

  void received(long token) {
    inflow.fetched(token);
    if (stage == Stage.ENDED) {
      advance();
    }
    retireIfSpent();
    promptChannel.run();
  }

  void failed(long token, UcxException failure) {
    if (Inflow.owns(token)) {
      abort(IoFailures.ofConnection(failure));
      received(token);
    } else {
      // What the peer has sent is still to be read, and the link's end follows.
      outflow.fail(IoFailures.ofConnection(failure));
      if (stage == Stage.OPEN && link.isOpen()) {
        abort(IoFailures.ofConnection(failure));
      }
      promptChannel.run();
    }
  }

  void ended(@Nullable UcxException failure) {
    if (stage == Stage.RELEASED) {
      return;
    }
    // A peer that has left before our greeting went may still have written.
    opened = opened || stage == Stage.OPEN;
    stage = Stage.ENDED;
    loss = failure == null ? null : IoFailures.ofConnection(failure);
    outflow.fail(loss == null ? IoFailures.peerGone() : loss);
    advance();
    promptChannel.run();
  }

  /** Does all that the link allows of what the channel has asked for. */
  void advance() {
    if (stage == Stage.RELEASED) {
      return;
    }
    try {
      Duration closing = linger;
      if (stage == Stage.OPEN && outflow.hasQueued()) {
        links.catchUp();
        if (outflow.post()) {
          promptChannel.run();
        }
      }
      if (closing != null) {
        advanceClose(closing);
      } else if (stage != Stage.OPENING) {
        inflow.fetch(loss != null);
        if (stage == Stage.ENDED && inflow.isExhausted()) {
          link.close();
          cut(loss);
        }
      }
    } catch (RuntimeException | OutOfMemoryError e) {
      abort(new IOException("the connection was closed after " + e, e));
    }
  }

  /** Ends both directions and lets go of the link: in order if there is no failure. */
  void cut(@Nullable IOException failure) {
    stage = Stage.RELEASED;
    if (lingering != null) {
      lingering.cancel(false);
    }
    outflow.fail(failure == null ? IoFailures.peerGone() : failure);
    inflow.finish(failure);
    retireIfSpent();
    promptChannel.run();
  }

  private void retireIfSpent() {
    if (stage == Stage.RELEASED && !inflow.isFetching()) {
      links.forget(this);
    }
  }

  private void advanceClose(Duration lingerTime) {
    if (stage != Stage.OPEN || lingerTime.isZero()) {
      abort(null);
    } else if (outflow.isDelivered()) {
      // Only now, as the link's own close gives a slow reader no more than the close timeout.
      link.close();
      cut(null);
    } else {
      // A peer that is itself waiting for us to read must not be left stuck.
      inflow.fetch(true);
      if (lingering == null) {
        lingering = home.schedule(() -> abort(null), lingerTime.toNanos(), TimeUnit.NANOSECONDS);
      }
    }
  }

  private void abort(@Nullable IOException failure) {
    if (stage != Stage.RELEASED) {
      link.abort();
      cut(failure);
    }
  }
}
