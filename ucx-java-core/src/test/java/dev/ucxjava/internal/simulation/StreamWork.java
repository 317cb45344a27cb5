package dev.ucxjava.internal.simulation;

import dev.ucxjava.EndOfStreamException;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.memory.Part;
import dev.ucxjava.internal.stream.StreamRead;
import dev.ucxjava.internal.stream.Streams;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;

/**
 * The byte stream: reads give its bytes in order, and one that fails or is cancelled takes none.
 */
final class StreamWork implements Workload {
  private final End end;
  private final World world;
  private final Streams streams;
  private final ArrayDeque<Write> incoming = new ArrayDeque<>();
  private final List<Call> reads = new ArrayList<>();

  /** How many bytes of the oldest write have been read. */
  private long offset;

  private boolean shutDown;
  private boolean sawEnd;

  private record Write(int number, Payload payload) {}

  StreamWork(End end) {
    this.end = end;
    this.world = end.world;
    this.streams = end.node.parts.streams();
  }

  @Override
  public void act() {
    reads.removeIf(Call::isOver);
    long size = Math.max(1, end.draw().size());
    if (world.dice.oneIn(2) && reads.size() < 4) {
      read(size, world.dice.oneIn(2));
    } else if (!shutDown && world.dice.oneIn(40)) {
      shutDown = true;
      new Call(end, "end of the stream")
          .ifUnsent(() -> shutDown = false)
          .watch(streams.sendEnd(end.connection));
    } else if (!shutDown) {
      write(new Write(world.nextNumber(), Payload.of(world.dice, size)));
    }
  }

  @Override
  public void collect() {
    // A read that waits to be filled would sit on the last bytes.
    for (Call read : reads.reversed()) {
      if (!read.isOver()) {
        read.cancel();
      }
    }
    reads.removeIf(Call::isOver);
    long unread = unread();
    if (reads.isEmpty() && (unread > 0 || end.peer.stream.shutDown)) {
      read(Math.clamp(unread, 1, Payload.LARGEST), true);
    }
  }

  @Override
  public Object due() {
    return incoming.isEmpty() && end.peer.stream.shutDown && !sawEnd
        ? "the stream's end"
        : incoming.peek();
  }

  private long unread() {
    return incoming.stream().mapToLong(write -> write.payload.size()).sum() - offset;
  }

  private void write(Write write) {
    ArrayDeque<Write> queue = end.peer.stream.incoming;
    queue.add(write);
    try (Space data = Space.holding(world, Space.Shape.LOAN, write.payload)) {
      long piece =
          Math.min(streams.largestPiece(end.connection), 1 + data.size / world.dice.upTo(3));
      new Call(end, write, "in pieces of", piece)
          .ifUnsent(() -> queue.remove(write))
          .watch(
              piece >= data.size
                  ? streams.send(end.connection, data.segment(), data.forSending())
                  : streams.send(
                      end.connection, Part.of(world.payloads, List.of(data.segment()), piece)));
    }
  }

  private void read(long size, boolean all) {
    Space target = Space.any(world, Space.Shape.DEVICE, size);
    reads.add(
        new Call(end, all ? "read of all" : "read of up to", target)
            .using(target)
            .awaitingPeer(false)
            .mayFail(
                failure ->
                    failure instanceof EndOfStreamException
                        || failure.status() == UcxStatus.CANCELED)
            .then(done -> readEnded((StreamRead) done, target, all))
            .watch(streams.receive(end.connection, target.segment(), target.forReceiving(), all)));
  }

  private void readEnded(StreamRead done, Space target, boolean all) {
    long count = done.bytesRead();
    if (done.failure() instanceof EndOfStreamException || (done.failure() == null && count < 0)) {
      long unread = unread();
      end.require(end.peer.stream.shutDown || end.peer.released, "met an end that was not sent");
      end.require(unread == Math.max(0, count), "met the stream's end", unread, "bytes early");
      sawEnd = true;
    } else if (done.failure() == null) {
      end.require(!all || count == target.size, "read only", count, "bytes into", target);
      consume(target.segment().asSlice(0, count));
    }
  }

  private void consume(MemorySegment bytes) {
    for (long done = 0; done < bytes.byteSize(); ) {
      Write write = incoming.peek();
      end.require(write != null, "read more than was written");
      long length = Math.min(write.payload.size() - offset, bytes.byteSize() - done);
      end.require(
          write.payload.slice(offset, length).isIn(bytes.asSlice(done, length)), "misread", write);
      done += length;
      offset += length;
      if (offset == write.payload.size()) {
        incoming.remove();
        offset = 0;
      }
    }
  }
}
