package dev.ucxjava.cuda.internal;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ucxjava.internal.memory.Loan;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Tells a UCX that lacks its CUDA hooks of memory that may be freed. Its registration cache would
 * otherwise take the next buffer at that address for the old one, and send what the old one held.
 * Turning the cache off is no way out: before 1.22, a peer's death then crashes the process.
 */
public final class UnseenFrees {
  /** {@code ucm_vm_munmap} of ucm/api/ucm.h, which unmaps nothing and only spreads the word. */
  private static volatile @Nullable MethodHandle announce;

  private UnseenFrees() {}

  /** Called before the first context is made, and so before anything has been registered. */
  static synchronized void reportTo(Path ucxFolder) {
    if (announce == null) {
      var libucm = SymbolLookup.libraryLookup(ucxFolder.resolve("libucm.so.0"), Arena.global());
      announce =
          Linker.nativeLinker()
              .downcallHandle(
                  libucm.findOrThrow("ucm_vm_munmap"),
                  FunctionDescriptor.ofVoid(JAVA_LONG, JAVA_LONG));
      // A loan through the context may be a raw device pointer.
      Loan.watchReturns(UnseenFrees::report);
    }
  }

  /** To be called once UCX has let go of the memory, and before it is freed. For any thread. */
  public static void report(long address, long size) {
    MethodHandle function = announce;
    if (function == null || size == 0) {
      return;
    }
    try {
      function.invokeExact(address, size);
    } catch (Throwable e) {
      throw new LinkageError("ucm_vm_munmap", e);
    }
  }
}
