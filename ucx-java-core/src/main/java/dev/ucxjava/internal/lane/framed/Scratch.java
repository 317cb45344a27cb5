package dev.ucxjava.internal.lane.framed;

import dev.ucxjava.internal.memory.MemoryKind;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.os.NativeMemory;

/** Memory of a lane's own, which a pipe may have to keep for longer than the lane. */
final class Scratch extends MemoryOwner {
  private final long address;

  Scratch(long size) {
    super(MemoryKind.HOST);
    this.address = NativeMemory.allocateUncleared(size);
  }

  long address() {
    return address;
  }

  @Override
  protected void free() {
    NativeMemory.free(address);
  }

  @Override
  protected boolean freesQuickly() {
    return true;
  }
}
