package dev.ucxjava.cli;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/** Ends a {@link Child} whose parent has gone, even by {@code kill -9}. */
final class ParentWatch {
  static final String PARENT_PID = "ucxjava.cli.parent";

  // Polled, because a thread that is blocked reading a pipe delays the JVM's exit by 300 ms.
  private static final Duration INTERVAL = Duration.ofMillis(200);

  private ParentWatch() {}

  static void startIfChild() {
    Long parent = Long.getLong(PARENT_PID);
    if (parent != null) {
      Thread.ofPlatform().daemon().name("parent-watch").start(() -> watch(parent));
    }
  }

  private static void watch(long parent) {
    do {
      LockSupport.parkNanos(INTERVAL.toNanos());
    } while (isAncestor(parent));
    Runtime.getRuntime().halt(Failure.FAILED);
  }

  /** An orphan is adopted at once, whereas a dead parent counts as alive until it is reaped. */
  private static boolean isAncestor(long pid) {
    var ancestor = ProcessHandle.current().parent();
    while (ancestor.isPresent() && ancestor.get().pid() != pid) {
      ancestor = ancestor.get().parent();
    }
    return ancestor.isPresent();
  }
}
