package dev.ucxjava.internal.health;

import dev.ucxjava.internal.os.LockLimit;
import dev.ucxjava.internal.os.ProcFiles;
import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** What {@code /sys}, {@code /dev} and {@code /proc} under a root say that this process has. */
record Machine(Path root) {
  /** The RDMA adapters that have an active port. */
  List<String> activeAdapters() {
    List<String> active = new ArrayList<>();
    for (String adapter : list("sys/class/infiniband")) {
      String ports = "sys/class/infiniband/" + adapter + "/ports/";
      for (String port : list(ports)) {
        if (read(ports + port + "/state").contains("ACTIVE")) {
          active.add(adapter);
          break;
        }
      }
    }
    return active;
  }

  /** A container sees the host's adapters in {@code /sys} even if it was given none. */
  boolean hasRdmaDeviceFiles() {
    return !list("dev/infiniband").isEmpty();
  }

  boolean hasGpu() {
    if (file("dev/nvidiactl").exists()) {
      for (String name : list("dev")) {
        if (name.startsWith("nvidia") && name.matches("nvidia\\d+")) {
          return true;
        }
      }
    }
    return false;
  }

  LockLimit lockLimit() {
    return LockLimit.parse(
        read("proc/self/limits"), read("proc/self/status"), read("proc/self/uid_map"));
  }

  /** The bytes that the process could write to a folder; none if it is missing or read-only. */
  long freeBytes(String folder) {
    return file(folder).canWrite() ? file(folder).getUsableSpace() : 0;
  }

  /** Yama's setting, or "" without Yama. */
  String ptraceScope() {
    return read("proc/sys/kernel/yama/ptrace_scope").strip();
  }

  private List<String> list(String folder) {
    String[] names = file(folder).list();
    if (names == null) {
      return List.of();
    }
    Arrays.sort(names);
    return List.of(names);
  }

  private String read(String name) {
    return ProcFiles.read(file(name).toPath());
  }

  private File file(String name) {
    return new File(root.toFile(), name);
  }
}
