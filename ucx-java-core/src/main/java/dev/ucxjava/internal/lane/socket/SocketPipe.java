package dev.ucxjava.internal.lane.socket;

import dev.ucxjava.Transport;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.lane.framed.Pipe;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.os.Epoll;
import dev.ucxjava.internal.os.Errno;
import dev.ucxjava.internal.os.TcpSocket;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The pipe that is a connection's socket itself. */
final class SocketPipe implements Pipe, Phase {
  static final int CHUNK_SIZE = 64 << 10;

  private static final List<Transport> TRANSPORTS = List.of(new Transport("socket", "tcp"));

  /** Under this, a copy costs less than a call of its own to the kernel. */
  private static final long LARGEST_COPY = 16 << 10;

  /** One busy peer must not keep a step from the others. */
  private static final int MOST_READS = 8;

  private final SocketLane lane;
  private final TcpSocket socket;

  /** The network's, whose bytes the lane has used or copied by the time of the next read. */
  private final long buffer;

  private boolean full;
  private boolean awaitsRoom;

  SocketPipe(SocketLane lane, TcpSocket socket, long buffer) {
    this.lane = lane;
    this.socket = socket;
    this.buffer = buffer;
  }

  @Override
  public int chunkSize() {
    return CHUNK_SIZE;
  }

  @Override
  public long largestCopy() {
    return LARGEST_COPY;
  }

  @Override
  public long write(long address, long size, @Nullable MemoryOwner memory, boolean more) {
    int result = socket.write(address, size, more);
    if (Errno.isTransient(result)) {
      full = true;
      watchForRoom();
    } else if (result < 0) {
      // What the peer had sent is still read.
      lane.broke(Errno.statusOf(result).code(), null);
    }
    return Math.max(result, 0);
  }

  @Override
  public void ready() throws Refusal {
    if (full) {
      full = false;
      lane.written(0);
      watchForRoom();
    }
    boolean more = true;
    for (int i = 0; i < MOST_READS && more && !lane.isBehind() && socket.descriptor() >= 0; i++) {
      more = read();
    }
  }

  @Override
  public List<Transport> transports() {
    return TRANSPORTS;
  }

  @Override
  public boolean hasRunDry() {
    return socket.descriptor() < 0;
  }

  /** The lane closes the socket. */
  @Override
  public void close() {}

  /** Returns whether more is likely to be there. */
  private boolean read() throws Refusal {
    long direct = lane.destinationSize();
    boolean inPlace = direct > LARGEST_COPY;
    long room = inPlace ? direct : CHUNK_SIZE;
    int result = socket.read(inPlace ? lane.destination() : buffer, room);
    if (Errno.isTransient(result)) {
      return false;
    }
    if (result <= 0) {
      throw result == 0
          ? new Refusal(UcxStatus.CONNECTION_RESET, "it closed the connection")
          : Refusal.ofError(result);
    }
    if (inPlace) {
      lane.filled(result);
    } else {
      lane.received(buffer, result);
    }
    return result == room;
  }

  private void watchForRoom() {
    if (awaitsRoom != full) {
      awaitsRoom = full;
      lane.await(full ? Epoll.READABLE | Epoll.WRITABLE : Epoll.READABLE);
    }
  }
}
