package dev.ucxjava.internal.loader;

import dev.ucxjava.internal.bindings.libc.Libc;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.util.concurrent.FutureTask;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Switches one thread to libc's "C" locale, leaving the rest of the process in the user's. */
final class NeutralLocale {
  private static final MemorySegment C_LOCALE = newLocale();

  private NeutralLocale() {}

  static <T extends @Nullable Object> T call(Supplier<T> action) {
    if (!Thread.currentThread().isVirtual()) {
      return switched(action);
    }
    // A FutureTask catches everything, as code under an upcall must.
    FutureTask<T> task = new FutureTask<>(() -> switched(action));
    runPinned(task);
    if (task.state() == FutureTask.State.SUCCESS) {
      return task.resultNow();
    }
    throw unchecked(task.exceptionNow());
  }

  private static <T extends @Nullable Object> T switched(Supplier<T> action) {
    MemorySegment previous = Libc.uselocale(C_LOCALE);
    try {
      return action.get();
    } finally {
      Libc.uselocale(previous);
    }
  }

  /**
   * The locale belongs to the carrier, which a virtual thread leaves whenever it blocks, unless it
   * has a native frame on its stack. Calling the task through a function pointer provides one.
   */
  private static void runPinned(FutureTask<?> task) {
    Linker linker = Linker.nativeLinker();
    FunctionDescriptor signature = FunctionDescriptor.ofVoid();
    try (Arena arena = Arena.ofConfined()) {
      MethodHandle run = MethodHandles.publicLookup().bind(task, "run", signature.toMethodType());
      linker.downcallHandle(linker.upcallStub(run, signature, arena), signature).invokeExact();
    } catch (Throwable e) {
      throw unchecked(e);
    }
  }

  private static RuntimeException unchecked(Throwable failure) {
    if (failure instanceof Error error) {
      throw error;
    }
    return failure instanceof RuntimeException e ? e : new IllegalStateException(failure);
  }

  // For "C" libc returns a static object, so this cannot fail and there is nothing to free.
  private static MemorySegment newLocale() {
    try (Arena arena = Arena.ofConfined()) {
      return Libc.newlocale(Libc.LC_ALL_MASK(), arena.allocateFrom("C"), MemorySegment.NULL);
    }
  }
}
