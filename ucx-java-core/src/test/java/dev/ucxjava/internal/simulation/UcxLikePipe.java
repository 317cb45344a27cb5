package dev.ucxjava.internal.simulation;

import dev.ucxjava.internal.lane.Lane;
import dev.ucxjava.internal.lane.LaneStatus;
import dev.ucxjava.internal.lane.Transfer;
import dev.ucxjava.internal.memory.MemoryKind;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.memory.NeighbourMemory;
import dev.ucxjava.internal.os.NativeMemory;
import dev.ucxjava.internal.ucx.IoVectors;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.List;
import java.util.stream.LongStream;

/**
 * A pipe that reads a write's bytes later and moves large bodies by rendezvous, as UCX does. Like
 * UCX it goes on holding their memory after its lane has been cut.
 */
final class UcxLikePipe extends SocketLikePipe {
  private static final NeighbourMemory NEIGHBOUR = new NeighbourMemory();

  private final ArrayDeque<Rendezvous> announced = new ArrayDeque<>();

  UcxLikePipe(Dice dice, Sizes sizes, ByteFlow in, ByteFlow out) {
    super(dice, sizes, in, out);
  }

  @Override
  public NeighbourMemory neighbour() {
    return sizes.isLocal() ? NEIGHBOUR : null;
  }

  @Override
  public boolean mayKeepBytes() {
    return true;
  }

  @Override
  public boolean tryWrite(long address, long size) {
    boolean taken = out.room() > 0 && !dice.oneIn(8);
    if (taken) {
      out.write(address, size);
    }
    return taken;
  }

  @Override
  public boolean tryWriteTagged(long tag, long address, long size) {
    long head = address - Lane.HEADROOM;
    NativeMemory.putLong(head, size << 22);
    NativeMemory.putLong(head + Long.BYTES, tag);
    return tryWrite(head, Lane.HEADROOM + size);
  }

  @Override
  public long write(long address, long size, MemoryOwner memory, boolean more) {
    long count = Math.min(size, chunkSize());
    if (tryWrite(address, count)) {
      return count;
    }
    Chunk chunk = new Chunk(address, count, memory);
    network.hold(chunk, chunk::move);
    return UNDER_WAY;
  }

  @Override
  public boolean prefersRendezvous(long size, boolean onDevice) {
    return size >= sizes.smallestRendezvous();
  }

  @Override
  public int startRendezvous(Transfer send) {
    Announced body = new Announced(send);
    if (peer.closed) {
      body.drop();
    } else {
      ((UcxLikePipe) peer).announced.add(body);
    }
    return network.hold(send, body::statusOfSend);
  }

  @Override
  public Rendezvous takeRendezvous() {
    return announced.poll();
  }

  @Override
  public void close() {
    super.close();
    announced.forEach(Rendezvous::drop);
    announced.clear();
  }

  /** The pipes of one UCP worker cannot be held back one by one. */
  @Override
  boolean overruns() {
    return dice.oneIn(2);
  }

  private static List<MemorySegment> spansOf(Transfer transfer) {
    if (transfer.memory() == null || transfer.memory().kind() != MemoryKind.SCATTERED) {
      return List.of(NativeMemory.ALL.asSlice(transfer.address(), transfer.size()));
    }
    long vector = transfer.address();
    return LongStream.range(0, transfer.memory().count(0))
        .mapToObj(
            i ->
                NativeMemory.ALL.asSlice(
                    IoVectors.bufferAt(vector, i), IoVectors.lengthAt(vector, i)))
        .toList();
  }

  private final class Chunk extends Transfer {
    private final MemorySegment given;

    Chunk(long start, long length, MemoryOwner owner) {
      given = MemorySegment.ofArray(new byte[(int) length]);
      NativeMemory.read(start, given, length);
      address = start;
      size = length;
      memory = owner != null && owner.tryRetain() ? owner : null;
    }

    int move() {
      if (out.room() == 0 && !out.isRefused()) {
        return LaneStatus.PENDING;
      }
      if (given.mismatch(NativeMemory.ALL.asSlice(address, size)) >= 0) {
        throw new AssertionError("bytes were changed or freed while the pipe held them");
      }
      out.write(address, size);
      return out.isCut ? RESET : LaneStatus.OK;
    }

    @Override
    public void completed(int status) {
      if (memory != null) {
        memory.release();
      }
      if (!closed && status == LaneStatus.OK) {
        lane.written(size);
      } else if (!closed) {
        lane.broke(status, null);
      }
    }
  }

  /** A body of this pipe's, as its peer sees it. */
  private final class Announced implements Rendezvous {
    private final Transfer send;
    private final long size;
    private boolean claimed;
    private boolean done;

    Announced(Transfer send) {
      this.send = send;
      this.size = send.size();
    }

    @Override
    public long size() {
      return size;
    }

    @Override
    public int fetch(Transfer receive) {
      claim();
      return peer.network.hold(receive, () -> moveTo(receive));
    }

    @Override
    public void drop() {
      claim();
      done = true;
    }

    int statusOfSend() {
      if (in.stalled || !(done || out.isCut)) {
        return LaneStatus.PENDING;
      }
      return done ? LaneStatus.OK : RESET;
    }

    /** It ends some steps after the copy, and not well if its pipe has closed by then. */
    private int moveTo(Transfer receive) {
      if (out.stalled) {
        return LaneStatus.PENDING;
      }
      if (done) {
        return !dice.oneIn(6) ? SimulatedNetwork.MOVED : peer.closed ? RESET : LaneStatus.OK;
      }
      if (out.isCut) {
        return RESET;
      }
      MemorySegment bytes = MemorySegment.ofArray(new byte[(int) size]);
      MemorySegment rest = bytes;
      for (MemorySegment span : spansOf(send)) {
        rest = rest.copyFrom(span).asSlice(span.byteSize());
      }
      for (MemorySegment span : spansOf(receive)) {
        long length = Math.min(span.byteSize(), bytes.byteSize());
        span.copyFrom(bytes.asSlice(0, length));
        bytes = bytes.asSlice(length);
      }
      done = true;
      return SimulatedNetwork.MOVED;
    }

    private void claim() {
      if (claimed) {
        throw new AssertionError("a rendezvous was fetched or dropped twice");
      }
      claimed = true;
    }
  }
}
