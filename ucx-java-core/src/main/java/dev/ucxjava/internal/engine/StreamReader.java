package dev.ucxjava.internal.engine;

import dev.ucxjava.EndOfStreamException;
import dev.ucxjava.EndpointClosedException;
import dev.ucxjava.UcxException;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.engine.Operation.Stage;
import dev.ucxjava.internal.memory.ByteQueue;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.ucx.UcpStreams;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * The incoming half of a connection's stream: serves its reads in order.
 *
 * <p>On the managed wire the stream is a series of tag messages, its pieces. One is fetched only
 * when a read needs it, so unread bytes hold the sender's credit: straight into the read's memory
 * if it fits, and otherwise into the buffer. On the plain wire UCX's fragments are pushed in.
 */
final class StreamReader implements UcpStreams.Sink {
  final Engine engine;
  final Connection connection;

  private final Chain<StreamRead> reads = new Chain<>();
  private final ByteQueue buffer;
  private final Outcome onClaimed = this::claimed;
  private final Outcome onFetched = this::fetched;

  /** The receive that waits for the next piece. */
  private @Nullable Receive claim;

  private boolean fetching;
  private boolean pumping;
  private boolean atEnd;

  /** Why nothing follows the buffered bytes, if that is not the stream's proper end. */
  private @Nullable UcxException broken;

  StreamReader(Engine engine, Connection connection) {
    this.engine = engine;
    this.connection = connection;
    this.buffer = new ByteQueue(engine.payloads.pool());
  }

  StreamRead read(MemorySegment into, @Nullable MemoryOwner memory, boolean all) {
    StreamRead read = new StreamRead(this, into, memory, all);
    reads.add(read.queueNode);
    pump();
    return read;
  }

  @Override
  public void arrived(MemorySegment memory, long offset, long size) {
    engine.countArrival(connection, size);
    if (broken != null) {
      return;
    }
    StreamRead read = reads.first();
    long taken = read != null && buffer.isEmpty() ? read.put(memory, offset, size) : 0;
    if (taken < size) {
      try {
        buffer.append(memory, offset + taken, size - taken);
      } catch (OutOfMemoryError e) {
        lose(e);
      }
      pump();
    }
  }

  /** Serves the reads as far as it can. */
  void pump() {
    if (pumping) {
      return;
    }
    pumping = true;
    try {
      boolean more = true;
      while (more) {
        StreamRead read = reads.first();
        more = read != null && !fetching && advance(read);
      }
    } finally {
      pumping = false;
    }
    if (claim != null && reads.isEmpty()) {
      claim.withdraw();
      claim = null;
    }
    if (connection.hasEnded()) {
      if (connection.released || engine.isClosed()) {
        discard();
      }
      engine.streams.noteLeftovers(this, !buffer.isEmpty());
    }
  }

  /** Returns to the stream what a read that will not succeed has taken from it. */
  void takeBack(StreamRead read) {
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
  void discard() {
    if (!buffer.isEmpty()) {
      buffer.clear();
      broken = new EndpointClosedException("the stream from " + connection + " was closed unread");
    }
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
    } else if (!engine.managed) {
      return awaitFragment(read);
    } else if (claim == null) {
      Receive next = engine.receiver.prepare().claiming();
      claim = engine.receiver.post(next, connection, WireFormat.STREAM_TAG, Receive.EXACT);
      next.attach(onClaimed, 0);
    } else {
      return false;
    }
    return true;
  }

  private boolean awaitFragment(StreamRead read) {
    if (connection.hasEnded()) {
      fail(read, connection.cutShort(read.describe()));
      return true;
    }
    // No receive of the engine's stands for it in reports. The connection's end pumps first.
    read.enlist();
    return false;
  }

  /** Whether more bytes can be had for the read without waiting for the sender to send them. */
  private boolean hasMoreFor(StreamRead read) {
    if (!buffer.isEmpty()) {
      return true;
    }
    Inbound next =
        engine.managed && broken == null
            ? engine.receiver.peek(connection, WireFormat.STREAM_TAG, Receive.EXACT)
            : null;
    return next != null && next.size > 0 && next.size <= read.room();
  }

  private void claimed(Operation ended) {
    claim = null;
    UcxException failure = ended.failure();
    if (failure == null) {
      fetch(((Receive) ended).claimed());
    } else if (connection.failure == null && !connection.released && !engine.isClosed()) {
      // The peer has closed in order, and all that it sent has been read.
      atEnd = true;
    } else {
      broken = failure;
    }
    pump();
  }

  private void fetch(Inbound piece) {
    if (piece.size == 0) {
      atEnd = true;
      engine.mailbox.drop(piece);
      return;
    }
    Receive receive = engine.receiver.prepare();
    StreamRead read = reads.first();
    if (read != null
        && read.memory != null
        && buffer.isEmpty()
        && piece.size <= read.room()
        && read.target.scope().isAlive()
        && read.memory.tryRetain()) {
      read.enter(Stage.IN_FLIGHT);
      receive.into(read.target, read.filled, read.room(), read.memory);
    }
    fetching = true;
    engine.receiver.fetch(receive, piece).attach(onFetched, 0);
  }

  private void fetched(Operation ended) {
    fetching = false;
    Receive receive = (Receive) ended;
    StreamRead read = reads.first();
    if (read != null && read.stage() == Stage.IN_FLIGHT) {
      read.enter(Stage.WAITING);
      read.filled += ended.failure() == null ? receive.size : 0;
    } else if (ended.failure() == null && broken == null) {
      buffer.addLast(receive.takeBlock(), receive.size);
    }
    if (ended.failure() != null) {
      broken = ended.failure();
    }
    pump();
  }

  private void succeed(StreamRead read) {
    if (read.memory == null) {
      engine.payloads.countCopy(read.filled);
    }
    read.finish(null);
  }

  private void fail(StreamRead read, String reason, UcxStatus status) {
    fail(read, new UcxException(read.describe() + " failed: " + reason, status));
  }

  private void fail(StreamRead read, UcxException failure) {
    takeBack(read);
    read.finish(failure);
  }

  private void lose(Throwable cause) {
    broken =
        new UcxException(
            "the stream from " + connection + " has lost bytes: " + cause.getMessage(), cause);
  }
}
