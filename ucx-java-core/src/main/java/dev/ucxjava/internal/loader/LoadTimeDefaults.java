package dev.ucxjava.internal.loader;

import dev.ucxjava.UcxUnavailableException;
import dev.ucxjava.internal.bindings.libc.Libc;
import java.lang.foreign.Arena;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Settings on which libucs acts as it is loaded, so that only the environment can carry them. They
 * are there for that moment only, as a child process would take them for the user's. A variable
 * that the user has set is left alone.
 */
final class LoadTimeDefaults {
  // RDMA adapters, GPUs, and the kernel's helpers for shared memory.
  private static final List<String> DEVICES_THAT_REGISTER_MEMORY =
      List.of("infiniband", "kgni0", "nvidiactl", "dxg", "kfd", "accel", "knem", "xpmem");

  static final Map<String, String> APPLIED = new ConcurrentHashMap<>();

  private LoadTimeDefaults() {}

  /** Throws for a setting with which UCX would end the JVM. */
  static void requireHarmless(UserSettings settings) {
    WrittenSetting hooks = settings.named("UCX_MEM_MMAP_HOOK_MODE");
    if (hooks != null && hooks.value().equalsIgnoreCase("reloc")) {
      throw new UcxUnavailableException(
          "Cannot load UCX: "
              + hooks.describe()
              + " is reloc, with which UCX replaces malloc under the running JVM and aborts it."
              + " Remove the setting, or write bistro.");
    }
  }

  /** Sets the variables, loads, and leaves the environment as it was. */
  static void around(Runnable loading) {
    APPLIED.clear();
    try (Arena arena = Arena.ofConfined()) {
      try {
        for (Map.Entry<String, String> variable : choose().entrySet()) {
          setUnlessPresent(variable.getKey(), variable.getValue(), arena);
        }
        loading.run();
      } finally {
        for (String name : APPLIED.keySet()) {
          Libc.unsetenv(arena.allocateFrom(name));
        }
      }
    }
  }

  private static Map<String, String> choose() {
    Map<String, String> variables = new HashMap<>();
    // libucs would take SIGSEGV, on which the JVM's null checks rely, and SIGHUP.
    variables.put("UCX_ERROR_SIGNALS", "");
    variables.put("UCX_DEBUG_SIGNO", "0");
    if (!hasDeviceThatRegistersMemory(Path.of("/dev"))) {
      // UCX would patch mmap and its kin, to keep caches that only such devices need. Since 1.21
      // that takes 0.4 s; shortening its waits instead would let it race with the JVM's threads.
      variables.put("UCX_MEM_EVENTS", "no");
    }
    if (System.getenv(LibrarySearch.PATH_VARIABLE) != null) {
      // UCX would report our variable as a misspelling of one of its own.
      variables.put("UCX_WARN_UNUSED_ENV_VARS", "n");
    }
    return variables;
  }

  static boolean hasDeviceThatRegistersMemory(Path devices) {
    for (String name : DEVICES_THAT_REGISTER_MEMORY) {
      if (Files.exists(devices.resolve(name))) {
        return true;
      }
    }
    return false;
  }

  private static void setUnlessPresent(String name, String value, Arena arena) {
    // Native code may have set it since the JVM took its copy.
    if (Libc.getenv(arena.allocateFrom(name)).address() == 0) {
      if (Libc.setenv(arena.allocateFrom(name), arena.allocateFrom(value), 0) != 0) {
        throw new UnsatisfiedLinkError("setenv failed for " + name);
      }
      APPLIED.put(name, value);
    }
  }
}
