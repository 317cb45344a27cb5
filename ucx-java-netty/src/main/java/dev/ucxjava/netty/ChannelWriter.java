package dev.ucxjava.netty;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.CompositeByteBuf;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.FileRegion;
import io.netty.channel.socket.SocketChannelConfig;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.WritableByteChannel;
import org.jspecify.annotations.Nullable;

/**
 * Cuts a channel's flushed writes into chunks: large direct memory goes as it is, and all else is
 * gathered. A write stays in Netty's outbound buffer, and so counts against writability, until its
 * last chunk has settled.
 */
final class ChannelWriter implements ChannelOutboundBuffer.MessageProcessor {
  /** From this size a piece is worth a message of its own, and the wait for UCX to be done. */
  static final int ZERO_COPY_FROM = 32 << 10;

  /** Core copies so little itself, so that a lone write needs no gathering. */
  private static final int SMALL = 2 << 10;

  private final SocketChannelConfig config;
  private final Conduit conduit;
  private long offeredBytes;
  private long settledBytes;

  // The state of one walk over the flushed writes.
  private long skip;
  private int capacityHint;
  private @Nullable ByteBuf chunk;
  private boolean chunkIsUsers;

  ChannelWriter(SocketChannelConfig config, Conduit conduit) {
    this.config = config;
    this.conduit = conduit;
  }

  /** Moves the writes on, and returns whether it only stopped to give other channels a turn. */
  boolean write(ChannelOutboundBuffer writes) throws Exception {
    completeSettled(writes);
    for (int spins = config.getWriteSpinCount(); spins > 0; spins--) {
      if (writes.isEmpty() || !hasRoom() || !offerNext(writes)) {
        return false;
      }
      completeSettled(writes);
    }
    return !writes.isEmpty();
  }

  /** While chunks wait for the link, further writes wait too, and are gathered later. */
  private boolean hasRoom() {
    return conduit.outflow.failure() == null
        && !conduit.outflow.hasQueued()
        && offeredBytes - settledBytes < config.getSendBufferSize();
  }

  /** A write's listener may close the channel, which empties {@code writes}. */
  private void completeSettled(ChannelOutboundBuffer writes) {
    long bytes = conduit.outflow.settledBytes() - settledBytes;
    settledBytes += bytes;
    for (Object write = writes.current(); write != null; write = writes.current()) {
      long part = bytes;
      boolean complete;
      if (write instanceof ByteBuf buffer) {
        long rest = buffer.readableBytes() - writes.currentProgress();
        part = Math.min(rest, bytes);
        complete = part == rest;
      } else {
        FileRegion region = (FileRegion) write;
        complete = offeredBytes == settledBytes && region.transferred() >= region.count();
      }
      if (part > 0) {
        writes.progress(part);
        bytes -= part;
      }
      if (!complete) {
        return;
      }
      writes.remove();
    }
  }

  /** Returns false if all that can go now has gone. */
  private boolean offerNext(ChannelOutboundBuffer writes) throws Exception {
    try {
      chunkIsUsers = false;
      if (writes.current() instanceof FileRegion region) {
        readRegion(region);
        if (chunk == null) {
          return false;
        }
      } else {
        cutChunk(writes);
      }
      ByteBuf ready = chunk;
      // An empty chunk would end the stream.
      if (ready != null && ready.isReadable()) {
        chunk = null;
        offeredBytes += ready.readableBytes();
        conduit.send(ready, chunkIsUsers);
      }
      return ready != null;
    } finally {
      if (chunk != null) {
        chunk.release();
        chunk = null;
      }
    }
  }

  private void cutChunk(ChannelOutboundBuffer writes) throws Exception {
    skip = writes.currentProgress() + offeredBytes - settledBytes;
    if (skip == 0
        && writes.size() == 1
        && writes.current() instanceof ByteBuf only
        && only.readableBytes() <= SMALL
        && only.nioBufferCount() == 1) {
      chunk = only.retain();
      chunkIsUsers = true;
    } else {
      capacityHint = Math.clamp(writes.totalPendingWriteBytes() - skip, 1, Chunks.MOST_BYTES);
      writes.forEachFlushedMessage(this);
    }
  }

  /** Adds a write to the chunk, and returns whether the next may follow. */
  @Override
  public boolean processMessage(Object write) {
    if (!(write instanceof ByteBuf buffer)) {
      return false;
    }
    int skipped = (int) Math.min(skip, buffer.readableBytes());
    skip -= skipped;
    for (int index = buffer.readerIndex() + skipped; index < buffer.writerIndex(); ) {
      int length = buffer.writerIndex() - index;
      ByteBuf memory = buffer;
      if (buffer instanceof CompositeByteBuf composite && length >= ZERO_COPY_FROM) {
        int part = composite.toComponentIndex(index);
        memory = composite.internalComponent(part);
        length = Math.min(length, composite.toByteIndex(part) + memory.capacity() - index);
      }
      if (length >= ZERO_COPY_FROM && memory.isDirect() && memory.nioBufferCount() == 1) {
        if (chunk == null) {
          chunk = buffer.retainedSlice(index, Math.min(length, Chunks.MOST_BYTES));
          chunkIsUsers = true;
        }
        return false;
      }
      if (chunk == null) {
        chunk = config.getAllocator().directBuffer(capacityHint);
      }
      length = Math.min(length, Chunks.MOST_BYTES - chunk.writerIndex());
      chunk.writeBytes(buffer, index, length);
      if (chunk.writerIndex() == Chunks.MOST_BYTES) {
        return false;
      }
      index += length;
    }
    return true;
  }

  private void readRegion(FileRegion region) throws IOException {
    long rest = region.count() - region.transferred();
    if (rest > 0) {
      chunk = config.getAllocator().directBuffer((int) Math.min(rest, Chunks.MOST_BYTES));
      region.transferTo(new ChunkFiller(chunk), region.transferred());
    }
  }

  /** Takes bytes as a non-blocking socket does, until the chunk is full. */
  private record ChunkFiller(ByteBuf chunk) implements WritableByteChannel {
    @Override
    public int write(ByteBuffer source) {
      int length = Math.min(source.remaining(), Chunks.MOST_BYTES - chunk.writerIndex());
      chunk.writeBytes(source.slice(source.position(), length));
      source.position(source.position() + length);
      return length;
    }

    @Override
    public boolean isOpen() {
      return true;
    }

    @Override
    public void close() {}
  }
}
