package dev.ucxjava.internal.memory;

import java.util.concurrent.atomic.AtomicInteger;

/** An owner of nothing, which counts how often it is freed. */
final class CountingOwner extends MemoryOwner {
  private final AtomicInteger frees = new AtomicInteger();

  CountingOwner(MemoryKind kind) {
    super(kind);
  }

  int frees() {
    return frees.get();
  }

  @Override
  protected void free() {
    frees.incrementAndGet();
  }
}
