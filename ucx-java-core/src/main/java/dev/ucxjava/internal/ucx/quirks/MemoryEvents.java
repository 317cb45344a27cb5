package dev.ucxjava.internal.ucx.quirks;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;

import dev.ucxjava.UcxVersion;
import dev.ucxjava.internal.os.NativeMemory;
import java.lang.foreign.SymbolLookup;

/**
 * Undoes the loader's {@code UCX_MEM_EVENTS=no}, which is set before the version can be known,
 * where UCX cannot do without. Lacking the events it has no registration cache, and from 1.14 to
 * 1.21 it may use that all the same when a peer dies during a rendezvous.
 */
public final class MemoryEvents {
  /** Of {@code enable_events} in {@code ucm_global_opts}, where it follows the log level. */
  private static final long ENABLED = Integer.BYTES;

  private MemoryEvents() {}

  /** Called before a context is made, which installs the hooks. The user's variable stands. */
  public static void restoreIfNeeded(UcxVersion version) {
    if (version.atLeast(1, 14)
        && !version.atLeast(1, 22)
        && System.getenv("UCX_MEM_EVENTS") == null) {
      SymbolLookup.loaderLookup()
          .find("ucm_global_opts")
          .ifPresent(
              options -> NativeMemory.ALL.set(JAVA_INT_UNALIGNED, options.address() + ENABLED, 1));
    }
  }
}
