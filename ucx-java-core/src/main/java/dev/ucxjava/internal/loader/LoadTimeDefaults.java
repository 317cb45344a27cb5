package dev.ucxjava.internal.loader;

import dev.ucxjava.internal.bindings.libc.Libc;
import java.lang.foreign.Arena;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Settings on which libucs acts as it is loaded, so that only the environment can carry them. A
 * variable that the user has set is left alone.
 */
final class LoadTimeDefaults {
  // RDMA adapters, GPUs, and the kernel's helpers for shared memory.
  private static final List<String> DEVICES_THAT_REGISTER_MEMORY =
      List.of("infiniband", "kgni0", "nvidiactl", "dxg", "kfd", "accel", "knem", "xpmem");

  static final Set<String> APPLIED = ConcurrentHashMap.newKeySet();

  private LoadTimeDefaults() {}

  static void apply() {
    // libucs would take SIGSEGV, on which the JVM's null checks rely, and SIGHUP.
    set("UCX_ERROR_SIGNALS", "");
    set("UCX_DEBUG_SIGNO", "0");
    if (!hasDeviceThatRegistersMemory(Path.of("/dev"))) {
      // UCX would patch mmap and its kin, to keep caches that only such devices need. Since 1.21
      // that takes 0.4 s; shortening its waits instead would let it race with the JVM's threads.
      set("UCX_MEM_EVENTS", "no");
    }
    if (System.getenv(LibrarySearch.PATH_VARIABLE) != null) {
      // UCX would report our variable as a misspelling of one of its own.
      set("UCX_WARN_UNUSED_ENV_VARS", "n");
    }
  }

  static boolean hasDeviceThatRegistersMemory(Path devices) {
    for (String name : DEVICES_THAT_REGISTER_MEMORY) {
      if (Files.exists(devices.resolve(name))) {
        return true;
      }
    }
    return false;
  }

  private static void set(String name, String value) {
    if (System.getenv(name) == null) {
      APPLIED.add(name);
    }
    try (Arena arena = Arena.ofConfined()) {
      if (Libc.setenv(arena.allocateFrom(name), arena.allocateFrom(value), 0) != 0) {
        throw new UnsatisfiedLinkError("setenv failed for " + name);
      }
    }
  }
}
