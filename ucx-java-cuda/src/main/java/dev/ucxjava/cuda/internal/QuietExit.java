package dev.ucxjava.cuda.internal;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Mutes UCX's log once the process is inside C's {@code exit}.
 *
 * <p>UCX keeps its peers' cuda_ipc mappings until its library is unloaded, closed endpoints or not.
 * CUDA has shut down by then, and UCX prints an error for each mapping that it no longer has to
 * undo. The remedy runs after the JVM is gone, so it is made of native functions alone: at exit,
 * push a log handler that returns zero, which means "stop".
 */
final class QuietExit {
  private static final AtomicBoolean INSTALLED = new AtomicBoolean();

  private QuietExit() {}

  static void install(Path ucxFolder) {
    if (INSTALLED.getAndSet(true)) {
      return;
    }
    var ucs = SymbolLookup.libraryLookup(ucxFolder.resolve("libucs.so.0"), Arena.global());
    var pushHandler = ucs.find("ucs_log_push_handler");
    var returnZero = ucs.find("ucs_empty_function_return_zero");
    if (pushHandler.isPresent() && returnZero.isPresent()) {
      callAtExit(pushHandler.get(), returnZero.get());
    }
  }

  // No C header declares __cxa_atexit, so jextract cannot bind it. Unlike atexit, it passes an
  // argument.
  private static void callAtExit(MemorySegment function, MemorySegment argument) {
    Linker linker = Linker.nativeLinker();
    var register =
        linker.downcallHandle(
            linker.defaultLookup().findOrThrow("__cxa_atexit"),
            FunctionDescriptor.of(JAVA_INT, ADDRESS, ADDRESS, ADDRESS));
    try {
      var _ = (int) register.invokeExact(function, argument, MemorySegment.NULL);
    } catch (Throwable e) {
      throw new LinkageError("Cannot call __cxa_atexit", e);
    }
  }
}
