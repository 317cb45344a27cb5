package dev.ucxjava.internal.lane.framed;

import dev.ucxjava.internal.memory.Block;
import dev.ucxjava.internal.os.NativeMemory;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What has come of a body that no receive has asked for: in a block, or on the heap if short. */
final class KeptBytes {
  /** Up to this size a body needs no block of the pool. */
  static final int SHORT = 96;

  private @Nullable MemorySegment few;
  private @Nullable Block block;

  @Nullable Block block() {
    return block;
  }

  /** Takes over the reference. */
  void use(Block memory) {
    block = memory;
  }

  /** Keeps bytes of a body of that size. Those of a long one are dropped if it has no block. */
  void store(long size, long offset, long from, long count) {
    if (size <= SHORT) {
      if (few == null) {
        few = MemorySegment.ofArray(new long[SHORT / Long.BYTES]);
      }
      MemorySegment.copy(NativeMemory.ALL, from, few, offset, count);
    } else if (block != null) {
      NativeMemory.copy(from, block.address() + offset, count);
    }
  }

  /** Copies the first bytes to host memory. */
  void copyTo(long address, long count) {
    if (block != null) {
      NativeMemory.copy(block.address(), address, count);
    } else {
      NativeMemory.write(Objects.requireNonNull(few), 0, address, count);
    }
  }

  /** Where the first bytes are. Those on the heap are copied to {@code room} for that. */
  long address(long count, long room) {
    if (block != null) {
      return block.address();
    }
    copyTo(room, count);
    return room;
  }

  void release() {
    if (block != null) {
      block.release();
      block = null;
    }
  }
}
