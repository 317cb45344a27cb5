package dev.ucxjava.faults;

import dev.ucxjava.internal.memory.SharedPages;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** What the kernel knows about a process. */
final class Processes {
  static final long SELF = ProcessHandle.current().pid();

  private Processes() {}

  static long residentBytes(long pid) {
    return bytes(pid, "VmRSS");
  }

  static long mappedBytes(long pid) {
    return bytes(pid, "VmSize");
  }

  static boolean isStopped(long pid) {
    return list(pid, "task").stream()
        .map(task -> read(task.resolve("status")))
        .allMatch(status -> status.isEmpty() || status.contains("State:\tT"));
  }

  static int descriptors(long pid) {
    return list(pid, "fd").size();
  }

  /**
   * Those that this process has attached, apart from its pools' own. These stay for good, and when
   * another is added depends on when the collector frees what earlier tests had.
   */
  static long sharedSegments() {
    return read(Path.of("/proc/self/maps"))
        .lines()
        .filter(line -> line.contains("/SYSV") || line.contains("ucx_shm"))
        .mapToLong(line -> Long.parseLong(line, 0, line.indexOf('-'), 16))
        .filter(address -> SharedPages.segmentOf(address, 1) == null)
        .count();
  }

  /** The file's text, or nothing if its process or thread has just ended. */
  static String read(Path file) {
    try {
      return Files.readString(file);
    } catch (IOException e) {
      return "";
    }
  }

  private static long bytes(long pid, String field) {
    String status = read(Path.of("/proc/" + pid + "/status"));
    return Long.parseLong(status.split(field + ":\\s+")[1].split(" ")[0]) << 10;
  }

  private static List<Path> list(long pid, String folder) {
    try (var entries = Files.list(Path.of("/proc/" + pid, folder))) {
      return entries.toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
