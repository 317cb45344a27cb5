package dev.ucxjava.internal.loader;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import dev.ucxjava.Wire;
import dev.ucxjava.internal.os.HostAddresses;
import dev.ucxjava.internal.os.Linkage;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Route;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/**
 * Prints how the library changes the variables and descriptors that a child process starts with.
 */
final class Inheritance {
  /** The class path's files are the JVM's business. */
  private static final String REPORT =
      "env | grep ^UCX_; for each in /proc/self/fd/*; do case $(readlink $each) in"
          + " socket:*|pipe:*|anon_inode:*|/dev/shm/*) echo $each;; esac; done";

  private Inheritance() {}

  static void print() throws Throwable {
    List<String> byLibc = startedByLibc();
    List<String> byTheJvm = startedByTheJvm();
    // Here every descriptor is the library's. UCX does not mark its own, but the JVM closes them.
    try (var socket = new Pair(Route.SOCKET, Wire.MANAGED)) {
      HostAddresses.isReadable(0);
      compare("by libc", byLibc, startedByLibc());
      try (var _ = new Pair();
          var _ = new Pair(Route.TCP, Wire.PLAIN)) {
        compare("by the JVM", byTheJvm, startedByTheJvm());
      }
      socket.awaitIdle();
    }
  }

  /** With no environment of its own, a child gets libc's, and not the copy that the JVM took. */
  private static List<String> startedByTheJvm() throws Exception {
    return new ProcessBuilder("sh", "-c", REPORT).start().inputReader().lines().toList();
  }

  private static List<String> startedByLibc() throws Throwable {
    Path report = Files.createTempFile("inheritance", ".txt");
    try (Arena arena = Arena.ofConfined()) {
      int status =
          (int)
              Linkage.libc("system", FunctionDescriptor.of(JAVA_INT, ADDRESS))
                  .invokeExact(arena.allocateFrom("(" + REPORT + ") > " + report));
      if (status != 0) {
        throw new AssertionError("the shell ended with " + status);
      }
      return Files.readAllLines(report);
    } finally {
      Files.delete(report);
    }
  }

  private static void compare(String how, List<String> before, List<String> after) {
    if (!before.contains("UCX_DEBUG_SIGNO=0") || !before.contains("/proc/self/fd/0")) {
      throw new AssertionError("the report misses what is there: " + before);
    }
    System.out.println(
        how + ": gained " + without(after, before) + ", lost " + without(before, after));
  }

  private static Set<String> without(List<String> all, List<String> removed) {
    Set<String> rest = new TreeSet<>(all);
    removed.forEach(rest::remove);
    return rest;
  }
}
