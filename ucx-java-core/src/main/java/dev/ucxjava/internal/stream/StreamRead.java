package dev.ucxjava.internal.stream;

import dev.ucxjava.internal.collections.Chain;
import dev.ucxjava.internal.connection.Operation;
import dev.ucxjava.internal.memory.Block;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.transfer.ReceiveOperation;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A receive from a connection's stream. Its {@link StreamReader} fills and ends it. */
public final class StreamRead extends Operation {
  final Chain.Node<StreamRead> queueNode = new Chain.Node<>(this);
  final MemorySegment target;

  /** Whether only a full target ends it. */
  final boolean all;

  long filled;

  /** Whether its caller gave up while a lane was writing to the target. */
  boolean unwanted;

  /** Why its target takes no bytes, if it does not. */
  @Nullable String unusable;

  private final StreamReader reader;

  StreamRead(StreamReader reader, MemorySegment target, @Nullable MemoryOwner memory, boolean all) {
    super(reader.operations);
    this.reader = reader;
    this.target = target;
    this.all = all;
    begin(reader.connection, memory);
  }

  /** How many bytes it has got, or -1 if it met the end of the stream. */
  public long bytesRead() {
    return filled == 0 && target.byteSize() > 0 ? -1 : filled;
  }

  @Override
  public boolean withdraw() {
    if (!isWaiting()) {
      unwanted = true;
      return false;
    }
    reader.takeBack(this);
    super.withdraw();
    reader.pump();
    return true;
  }

  @Override
  public String describe() {
    return "receive of " + target.byteSize() + " bytes of the stream from " + reader.connection;
  }

  long room() {
    return target.byteSize() - filled;
  }

  /** Has the receive go straight to the rest of the target, if that is memory of ours. */
  void lendTo(ReceiveOperation receive) {
    if (memory != null && target.scope().isAlive() && memory.tryRetain()) {
      enter(Stage.IN_FLIGHT);
      receive.into(target, filled, room(), memory);
    }
  }

  /** The receive that it was lent to has ended, and added so many bytes. */
  void takeBackFilled(long added) {
    enter(Stage.WAITING);
    filled += added;
  }

  /** Copies native bytes to the target, as many as fit, and returns how many. */
  long put(MemorySegment source, long offset, long most) {
    long length = Math.min(most, room());
    try {
      if (!isOnDevice()) {
        MemorySegment.copy(source, offset, target, filled, length);
      } else if (target.scope().isAlive()) {
        copyOnDevice(source.address() + offset, target.address() + filled, length);
      } else {
        return 0;
      }
    } catch (IllegalStateException e) {
      unusable = e.getMessage();
      return 0;
    }
    filled += length;
    return length;
  }

  /** A copy of the bytes that it has got. Throws if they cannot be read. */
  Block copyOfFilled() {
    Block block = reader.payloads.pool().take(filled);
    try {
      if (isOnDevice()) {
        copyOnDevice(target.address(), block.address(), filled);
      } else {
        block.segment(filled).copyFrom(target.asSlice(0, filled));
      }
    } catch (IllegalStateException e) {
      block.release();
      throw e;
    }
    return block;
  }

  @Override
  protected void leave() {
    queueNode.unlink();
  }

  private void copyOnDevice(long from, long to, long length) {
    if (!reader.arrivals.copyOnDevice(from, to, length)) {
      throw new IllegalStateException("a copy between host and device failed");
    }
  }
}
