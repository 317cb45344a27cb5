package dev.ucxjava.cuda;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;

/**
 * One scope laid over the whole address space, from which segments are sliced.
 *
 * <p>The CPU would fault on device memory. A guarded window is therefore confined to a private
 * thread that never touches it: its segments have their true size, slices and liveness, and every
 * access throws {@link WrongThreadException}. Only that thread may open or close such a scope, but
 * any thread may slice.
 */
@SuppressWarnings("MustBeClosedChecker") // closed by close()
final class AddressWindow {
  private static final Executor GUARD =
      Executors.newSingleThreadExecutor(
          Thread.ofPlatform().daemon().name("ucx-java-cuda-guard").factory());

  // Each close leaves a fresh window here, which spares the next open its wait for the guard.
  private static final Queue<AddressWindow> SPARE = new ConcurrentLinkedQueue<>();

  private final Arena arena;
  private final MemorySegment everything;
  private final boolean guarded;

  private AddressWindow(Arena arena, boolean guarded) {
    this.arena = arena;
    this.guarded = guarded;
    everything = MemorySegment.NULL.reinterpret(Long.MAX_VALUE, arena, null);
  }

  /** A window that every thread may read and write through. */
  static AddressWindow accessible() {
    return new AddressWindow(Arena.ofShared(), false);
  }

  /** A window that no thread may read or write through. */
  static AddressWindow guarded() {
    AddressWindow spare = SPARE.poll();
    return spare != null
        ? spare
        : CompletableFuture.supplyAsync(AddressWindow::confineToThisThread, GUARD).join();
  }

  MemorySegment.Scope scope() {
    return arena.scope();
  }

  MemorySegment segment(long address, long size) {
    return everything.asSlice(address, size);
  }

  /** Ends the scope. To be called once. */
  void close() {
    if (guarded) {
      CompletableFuture.runAsync(this::replaceWithSpare, GUARD).join();
    } else {
      arena.close();
    }
  }

  private void replaceWithSpare() {
    arena.close();
    SPARE.add(confineToThisThread());
  }

  private static AddressWindow confineToThisThread() {
    return new AddressWindow(Arena.ofConfined(), true);
  }
}
