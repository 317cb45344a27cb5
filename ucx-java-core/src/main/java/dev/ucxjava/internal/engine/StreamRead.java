package dev.ucxjava.internal.engine;

import dev.ucxjava.internal.memory.MemoryOwner;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A receive from a connection's stream. Its {@link StreamReader} fills and ends it. */
public final class StreamRead extends Operation {
  final Chain.Node<StreamRead> queueNode = new Chain.Node<>(this);
  final MemorySegment target;

  /** Whether only a full target ends it. */
  final boolean all;

  /** Whether Java must not touch the target. */
  final boolean onDevice;

  long filled;

  /** Whether its caller gave up while UCX was writing to the target. */
  boolean unwanted;

  private final StreamReader reader;

  StreamRead(StreamReader reader, MemorySegment target, @Nullable MemoryOwner memory, boolean all) {
    super(reader.engine);
    this.reader = reader;
    this.target = target;
    this.all = all;
    this.onDevice = memory != null && memory.kind().isDevice();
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

  @Override
  String describe() {
    return "receive of " + target.byteSize() + " bytes of the stream from " + reader.connection;
  }

  @Override
  void leave() {
    queueNode.unlink();
  }
}
