package dev.ucxjava.netty;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.ChannelInputShutdownReadComplete;
import io.netty.util.UncheckedBooleanSupplier;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Passes the chunks that have arrived down a channel's pipeline, as it asks, and then their end.
 */
final class ChannelReader {
  private final UcxSocketChannel channel;
  private final UncheckedBooleanSupplier hasInput = this::hasInput;
  private @Nullable Conduit conduit;

  /** The rest of a chunk that was larger than a read may be. */
  private @Nullable ByteBuf rest;

  /** Whether input is passed on as it comes; Netty's other transports call this the read op. */
  private boolean reading;

  private boolean readPending;
  private boolean draining;
  private volatile boolean shutDown;

  ChannelReader(UcxSocketChannel channel) {
    this.channel = channel;
  }

  void start(Conduit source) {
    conduit = source;
  }

  void beginRead() {
    reading = true;
    readPending = true;
    if (hasInput()) {
      channel.askForTurn();
    }
  }

  void stopReading() {
    reading = false;
    readPending = false;
  }

  /** The connection is lost: passes on what the peer did send, asked for or not, and closes. */
  void drainAndClose() {
    draining = true;
    channel.askForTurn();
  }

  boolean isShutDown() {
    return shutDown;
  }

  void shutDown() {
    if (!shutDown) {
      shutDown = true;
      channel.askForTurn();
      channel.pipeline().fireUserEventTriggered(ChannelInputShutdownReadComplete.INSTANCE);
    }
  }

  void close() {
    conduit = null;
    if (rest != null) {
      rest.release();
      rest = null;
    }
  }

  void read() {
    Conduit source = conduit;
    if (source == null) {
      return;
    }
    // Looked at first, as chunks may arrive until these are set.
    Inflow.End end = source.inflow.end();
    boolean noMoreInput = end != null || source.inflow.isShutDownByPeer();
    IOException failure = end == null ? null : end.failure();
    draining |= failure != null;
    if (shutDown) {
      dropInput();
    } else if ((reading || draining) && hasInput()) {
      passOn();
    }
    if (!channel.isActive()) {
      return;
    }
    if (hasInput()) {
      if (reading || draining) {
        channel.askForTurn();
      }
    } else if (failure != null) {
      channel.pipeline().fireExceptionCaught(failure);
      channel.closeNow();
    } else if (draining ? end != null : noMoreInput) {
      endInput();
    }
  }

  private void passOn() {
    ChannelPipeline pipeline = channel.pipeline();
    @SuppressWarnings("deprecation") // The type that Netty returns.
    RecvByteBufAllocator.Handle sizes = channel.unsafe().recvBufAllocHandle();
    sizes.reset(channel.config());
    boolean more;
    do {
      int most = Math.max(1, sizes.guess());
      ByteBuf bytes = next(most);
      if (bytes == null) {
        break;
      }
      sizes.attemptedBytesRead(most);
      sizes.lastBytesRead(bytes.readableBytes());
      sizes.incMessagesRead(1);
      readPending = false;
      pipeline.fireChannelRead(bytes);
      more =
          sizes instanceof RecvByteBufAllocator.ExtendedHandle extended
              ? extended.continueReading(hasInput)
              : sizes.continueReading();
    } while (more && !shutDown);
    sizes.readComplete();
    pipeline.fireChannelReadComplete();
    reading = readPending || channel.config().isAutoRead();
  }

  private void endInput() {
    if (draining || !channel.config().isAllowHalfClosure()) {
      channel.closeNow();
    } else if (!shutDown) {
      shutDown = true;
      channel.pipeline().fireUserEventTriggered(ChannelInputShutdownEvent.INSTANCE);
      channel.pipeline().fireUserEventTriggered(ChannelInputShutdownReadComplete.INSTANCE);
    }
  }

  private void dropInput() {
    for (ByteBuf bytes = next(Chunks.MOST_BYTES); bytes != null; bytes = next(Chunks.MOST_BYTES)) {
      bytes.release();
    }
  }

  private boolean hasInput() {
    return rest != null || (conduit != null && conduit.inflow.hasChunk());
  }

  private @Nullable ByteBuf next(int most) {
    if (rest == null) {
      ByteBuf chunk = conduit == null ? null : conduit.take();
      if (chunk == null || chunk.readableBytes() <= most) {
        return chunk;
      }
      rest = chunk;
    }
    // Even the last part is a slice, so that no handler can write over the earlier ones.
    ByteBuf part = rest.readRetainedSlice(Math.min(most, rest.readableBytes()));
    if (!rest.isReadable()) {
      rest.release();
      rest = null;
    }
    return part;
  }
}
