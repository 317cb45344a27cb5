package dev.ucxjava.internal.simulation;

import dev.ucxjava.Transport;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.lane.framed.Pipe;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.os.NativeMemory;
import java.util.List;

/** A pipe that takes and gives any part of the bytes, and keeps none, as a socket does. */
class SocketLikePipe implements Pipe {
  static final int RESET = UcxStatus.CONNECTION_RESET.code();

  private static final int READ_SIZE = 64 << 10;
  private static final List<Transport> TRANSPORTS = List.of(new Transport("simulated", "none"));

  /** A pipe's sizes. Small ones bring its thresholds within reach of short messages. */
  record Sizes(int chunk, long largestCopy, long smallestRendezvous, boolean isLocal) {}

  final Dice dice;
  final Sizes sizes;
  final ByteFlow in;
  final ByteFlow out;
  SocketLikePipe peer;
  SimulatedNetwork network;
  Ends lane;
  boolean closed;

  private boolean full;
  private boolean sawEnd;

  SocketLikePipe(Dice dice, Sizes sizes, ByteFlow in, ByteFlow out) {
    this.dice = dice;
    this.sizes = sizes;
    this.in = in;
    this.out = out;
  }

  @Override
  public int chunkSize() {
    return sizes.chunk;
  }

  @Override
  public long largestCopy() {
    return sizes.largestCopy;
  }

  @Override
  public long write(long address, long size, MemoryOwner memory, boolean more) {
    if (out.isRefused()) {
      lane.broke(RESET, null);
      return 0;
    }
    full = out.room() == 0;
    if (full) {
      return 0;
    }
    long count = dice.upTo(Math.min(size, out.room()));
    out.write(address, count);
    return count;
  }

  @Override
  public List<Transport> transports() {
    return TRANSPORTS;
  }

  @Override
  public void close() {
    closed = true;
    out.writerLeft = true;
    in.readerLeft = true;
  }

  /** Whether it gives the lane bytes even when that is behind. */
  boolean overruns() {
    return false;
  }

  /** Tells the lane some of what has happened, and returns whether anything had. */
  boolean poll() {
    boolean resumes = full && (out.room() > 0 || out.isRefused());
    if (resumes) {
      full = false;
      lane.written(0);
    }
    if (closed || sawEnd || (lane.isBehind() && !overruns())) {
      return resumes;
    }
    if (in.isAtEnd()) {
      sawEnd = true;
      lane.broke(RESET, null);
    } else if (in.readable() > 0) {
      read(dice.upTo(Math.min(in.readable(), READ_SIZE)));
    } else {
      return resumes;
    }
    return true;
  }

  private void read(long most) {
    long direct = Math.min(most, lane.destinationSize());
    if (direct > 0 && dice.oneIn(2)) {
      in.read(lane.destination(), direct);
      lane.filled(direct);
    } else {
      long buffer = NativeMemory.allocateUncleared(most);
      in.read(buffer, most);
      lane.received(buffer, most);
      NativeMemory.ALL.asSlice(buffer, most).fill((byte) -1);
      NativeMemory.free(buffer);
    }
  }
}
