package dev.ucxjava.cuda;

import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Function;

/** A stream or event handle that is destroyed once it is closed and no call is using it. */
final class NativeHandle {
  private final String name;
  private final MemorySegment handle;
  private final Consumer<MemorySegment> destroy;
  private final AtomicInteger references = new AtomicInteger(1);
  private final AtomicBoolean closed = new AtomicBoolean();

  NativeHandle(String name, long handle, Consumer<MemorySegment> destroy) {
    this.name = name;
    this.handle = MemorySegment.ofAddress(handle);
    this.destroy = destroy;
  }

  <T> T call(Function<MemorySegment, T> use) {
    if (closed.get() || references.getAndUpdate(count -> count == 0 ? 0 : count + 1) == 0) {
      throw new IllegalStateException("The " + name + " is closed");
    }
    try {
      return use.apply(handle);
    } finally {
      release();
    }
  }

  void run(Consumer<MemorySegment> use) {
    call(
        pointer -> {
          use.accept(pointer);
          return this;
        });
  }

  void close() {
    if (closed.compareAndSet(false, true)) {
      release();
    }
  }

  private void release() {
    if (references.decrementAndGet() == 0) {
      destroy.accept(handle);
    }
  }
}
