package dev.ucxjava.internal.engine;

import dev.ucxjava.UcxException;
import dev.ucxjava.internal.memory.Block;
import dev.ucxjava.internal.memory.MemoryOwner;
import java.lang.foreign.MemorySegment;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** The receives of all frames of one list. */
public final class FrameFetch extends Composite {
  private final Manifest manifest;
  private final BitSet pooled = new BitSet();
  private @Nullable Block[] blocks;

  FrameFetch(Engine engine, Manifest manifest) {
    super(engine, manifest.from());
    this.manifest = manifest;
    this.blocks = new Block[manifest.frames().size()];
  }

  /** Hands over, for each frame that went to the pool, its block. */
  public @Nullable Block[] takeBlocks() {
    @Nullable Block[] taken = blocks;
    blocks = new Block[0];
    return taken;
  }

  /** Starts the receive of the next frame that is not empty; into the pool if it has no memory. */
  void receive(int index, MemorySegment into, @Nullable MemoryOwner memory) {
    Receive receive = engine.receiver.prepare();
    if (memory != null) {
      receive.into(into, 0, into.byteSize(), memory);
      // Its arena may close. Stepping aside then, as others do, would shift every later frame.
      receive.target = null;
    }
    receive.capacity = manifest.frames().get(index).size();
    pooled.set(index, memory == null);
    add(engine.receiver.post(receive, manifest.from(), manifest.frameTag(), Receive.EXACT), index);
  }

  @Override
  @Nullable UcxException memberEnded(Operation member) {
    if (member.failure() != null) {
      return member.failure();
    }
    Receive receive = (Receive) member;
    int index = (int) receive.token();
    if (receive.size != receive.capacity) {
      return new UcxException(
          describe() + " failed: frame " + index + " is shorter than announced");
    }
    if (pooled.get(index)) {
      blocks[index] = receive.takeBlock();
    }
    return null;
  }

  @Override
  boolean endsUnobserved() {
    return false;
  }

  @Override
  String describe() {
    return "receive of " + manifest.frames().size() + " frames from " + manifest.from();
  }

  @Override
  void recycle() {
    for (Block block : takeBlocks()) {
      if (block != null) {
        block.release();
      }
    }
  }
}
