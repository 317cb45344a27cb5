package dev.ucxjava.cuda;

import dev.ucxjava.internal.memory.MemoryKind;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.memory.MemoryOwners;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * A window that the library knows: its segments travel without a copy, and each operation on one
 * keeps the memory behind it.
 */
final class OwnedWindow extends MemoryOwner {
  private final AddressWindow window;
  private final Runnable released;
  private final AtomicBoolean closed = new AtomicBoolean();

  private OwnedWindow(MemoryKind kind, AddressWindow window, Runnable released) {
    super(kind);
    this.window = window;
    this.released = released;
  }

  /** {@code released} runs once the window is closed and the last operation has ended. */
  static OwnedWindow open(MemoryKind kind, boolean accessible, Runnable released) {
    var window = accessible ? AddressWindow.accessible() : AddressWindow.guarded();
    var owned = new OwnedWindow(kind, window, released);
    MemoryOwners.register(window.scope(), owned);
    return owned;
  }

  MemorySegment.Scope scope() {
    return window.scope();
  }

  MemorySegment segment(long address, long size) {
    return window.segment(address, size);
  }

  void close() {
    if (!closed.compareAndSet(false, true)) {
      return;
    }
    try {
      window.close();
    } catch (IllegalStateException e) {
      // Native code or a channel is using a segment. As with a shared arena, try again later.
      closed.set(false);
      throw e;
    }
    MemoryOwners.unregister(window.scope());
    release();
  }

  @Override
  protected void free() {
    released.run();
  }
}
