package dev.ucxjava.internal.engine;

import dev.ucxjava.internal.memory.Block;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.ucx.Status;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A receive from a connection's stream. Its {@link StreamReader} fills and ends it. */
public final class StreamRead extends Operation {
  final Chain.Node<StreamRead> queueNode = new Chain.Node<>(this);
  final MemorySegment target;

  /** Whether only a full target ends it. */
  final boolean all;

  long filled;

  /** Whether its caller gave up while UCX was writing to the target. */
  boolean unwanted;

  /** Why its target takes no bytes, if it does not. */
  @Nullable String unusable;

  private final StreamReader reader;

  /** Whether Java must not touch the target. */
  private final boolean onDevice;

  StreamRead(StreamReader reader, MemorySegment target, @Nullable MemoryOwner memory, boolean all) {
    super(reader.engine);
    this.reader = reader;
    this.target = target;
    this.all = all;
    this.onDevice = memory != null && memory.kind().isOnDevice();
    begin(reader.connection, memory);
  }

  /** How many bytes it has got, or -1 if it met the end of the stream. */
  public long size() {
    return filled == 0 && target.byteSize() > 0 ? -1 : filled;
  }

  @Override
  public boolean withdraw() {
    if (stage() != Stage.WAITING) {
      unwanted = true;
      return false;
    }
    reader.takeBack(this);
    super.withdraw();
    reader.pump();
    return true;
  }

  long room() {
    return target.byteSize() - filled;
  }

  /** Copies native bytes to the target, as many as fit, and returns how many. */
  long put(MemorySegment source, long offset, long most) {
    long size = Math.min(most, room());
    try {
      if (!onDevice) {
        MemorySegment.copy(source, offset, target, filled, size);
      } else if (target.scope().isAlive()) {
        copyOnDevice(source.address() + offset, target.address() + filled, size);
      } else {
        return 0;
      }
    } catch (IllegalStateException e) {
      unusable = e.getMessage();
      return 0;
    }
    filled += size;
    return size;
  }

  /** A copy of the bytes that it has got. Throws if they cannot be read. */
  Block copyOfFilled() {
    if (!onDevice) {
      return engine.payloads.copyOf(target, 0, filled);
    }
    Block block = engine.payloads.pool().take(filled);
    try {
      copyOnDevice(target.address(), block.address(), filled);
    } catch (IllegalStateException e) {
      block.release();
      throw e;
    }
    return block;
  }

  @Override
  String describe() {
    return "receive of " + target.byteSize() + " bytes of the stream from " + reader.connection;
  }

  @Override
  void leave() {
    queueNode.unlink();
  }

  private void copyOnDevice(long from, long to, long size) {
    if (engine.devices.copy(from, to, size) != Status.OK) {
      throw new IllegalStateException("a copy between host and device failed");
    }
  }
}
