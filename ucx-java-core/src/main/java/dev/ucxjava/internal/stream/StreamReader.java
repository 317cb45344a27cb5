package dev.ucxjava.internal.stream;

import dev.ucxjava.EndOfStreamException;
import dev.ucxjava.EndpointClosedException;
import dev.ucxjava.UcxException;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.collections.Chain;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.Operations;
import dev.ucxjava.internal.connection.Subscriber;
import dev.ucxjava.internal.lane.Arrivals;
import dev.ucxjava.internal.memory.ByteQueue;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.memory.Payloads;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** The incoming half of a connection's stream: serves its reads in order. A subclass gets bytes. */
abstract class StreamReader implements Subscriber {
  final Connection connection;
  final Operations operations;
  final Payloads payloads;
  final Arrivals arrivals;
  final ByteQueue buffer;

  private final Streams streams;
  private final Chain<StreamRead> reads = new Chain<>();
  private boolean pumping;
  private boolean atEnd;

  /** Why nothing follows the buffered bytes, if that is not the stream's proper end. */
  private @Nullable UcxException broken;

  StreamReader(Streams streams, Connection connection) {
    this.streams = streams;
    this.connection = connection;
    this.operations = streams.transfers.operations();
    this.payloads = streams.transfers.payloads();
    this.arrivals = streams.arrivals;
    this.buffer = new ByteQueue(payloads.pool());
  }

  /** The read needs bytes that are not here. Returns false if it has to wait for them. */
  abstract boolean askForBytes(StreamRead read);

  /** No read is left. */
  void stopAsking() {}

  /** Whether bytes are on their way in, which no read may overtake. */
  boolean isBusy() {
    return false;
  }

  /** Whether the read can have bytes beyond the buffer's, without waiting for the sender. */
  boolean hasWaitingBytesFor(StreamRead read) {
    return false;
  }

  @Override
  public final void ended() {
    pump();
  }

  @Override
  public final void abandoned() {
    pump();
  }

  final StreamRead read(MemorySegment into, @Nullable MemoryOwner memory, boolean all) {
    StreamRead read = new StreamRead(this, into, memory, all);
    reads.add(read.queueNode);
    pump();
    return read;
  }

  /** Serves the reads as far as it can. */
  final void pump() {
    if (pumping) {
      return;
    }
    pumping = true;
    try {
      boolean more = true;
      while (more) {
        StreamRead read = reads.first();
        more = read != null && !isBusy() && advance(read);
      }
    } finally {
      pumping = false;
    }
    if (reads.isEmpty()) {
      stopAsking();
    }
    if (connection.hasEnded()) {
      if (connection.isReleased() || operations.isClosed()) {
        discard();
      }
      streams.noteLeftovers(this, !buffer.isEmpty());
    }
  }

  /** Returns to the stream what a read that will not succeed has taken from it. */
  final void takeBack(StreamRead read) {
    try {
      if (read.filled > 0) {
        buffer.addFirst(read.copyOfFilled(), read.filled);
      }
    } catch (IllegalStateException | OutOfMemoryError e) {
      buffer.clear();
      lose(e);
    }
  }

  /** Drops the unread bytes, as nobody is left to read them. */
  final void discard() {
    if (!buffer.isEmpty()) {
      buffer.clear();
      broken = new EndpointClosedException("the stream from " + connection + " was closed unread");
    }
  }

  final boolean discardIfOverdue() {
    boolean overdue = operations.clock().hasPassed(connection.leftoversKeptUntil());
    if (overdue) {
      buffer.clear();
      broken = connection.cutShort("reading the stream from " + connection);
    }
    return overdue;
  }

  final @Nullable StreamRead oldestRead() {
    return reads.first();
  }

  final void reachEnd() {
    atEnd = true;
  }

  final void breakOff(UcxException reason) {
    broken = reason;
  }

  final boolean isBroken() {
    return broken != null;
  }

  final void lose(Throwable cause) {
    broken =
        new UcxException(
            "the stream from " + connection + " has lost bytes: " + cause.getMessage(), cause);
  }

  final void fail(StreamRead read, UcxException failure) {
    takeBack(read);
    read.finish(failure);
  }

  /** Takes one step for the oldest read, and returns false if it has to wait. */
  private boolean advance(StreamRead read) {
    if (read.room() == 0) {
      succeed(read);
    } else if (!read.target.scope().isAlive()) {
      fail(read, "the segment's arena was closed", UcxStatus.INVALID_ADDRESS);
    } else if (read.unusable != null) {
      fail(read, read.unusable, UcxStatus.INVALID_ADDRESS);
    } else if (!read.all && read.filled > 0 && !hasMoreFor(read)) {
      succeed(read);
    } else if (read.unwanted) {
      fail(read, "it was cancelled", UcxStatus.CANCELED);
    } else if (!buffer.isEmpty()) {
      MemorySegment front = buffer.front();
      buffer.skip(read.put(front, 0, front.byteSize()));
    } else if (broken != null) {
      fail(read, broken);
    } else if (atEnd && read.all) {
      fail(read, new EndOfStreamException(read.describe(), read.filled));
    } else if (atEnd) {
      succeed(read);
    } else {
      return askForBytes(read);
    }
    return true;
  }

  private boolean hasMoreFor(StreamRead read) {
    return !buffer.isEmpty() || (broken == null && hasWaitingBytesFor(read));
  }

  private void succeed(StreamRead read) {
    if (read.memory() == null) {
      payloads.countCopy(read.filled);
    }
    read.finish(null);
  }

  private void fail(StreamRead read, String reason, UcxStatus status) {
    fail(read, new UcxException(read.describe() + " failed: " + reason, status));
  }
}
