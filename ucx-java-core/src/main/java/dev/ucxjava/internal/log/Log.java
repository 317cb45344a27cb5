package dev.ucxjava.internal.log;

import java.time.Duration;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/**
 * Logs through SLF4J from a thread of its own, which lives while there is something to log. An
 * appender is user code: it may block, throw or call back, and none of that may reach a worker.
 */
public final class Log {
  private static final String OURS = "dev.ucxjava";
  private static final String UCX = "dev.ucxjava.ucx";
  private static final String SLOWDOWN = "dev.ucxjava.slowdown";
  private static final String SETTINGS = "dev.ucxjava.settings";
  private static final int MOST_QUEUED = 16_384;
  private static final ArrayDeque<Entry> QUEUE = new ArrayDeque<>();
  private static final Duration PATIENCE = Duration.ofMillis(500);
  private static final Duration PATIENCE_AT_EXIT = Duration.ofSeconds(5);
  private static final Thread AT_EXIT =
      Thread.ofPlatform()
          .name("ucx-log-exit")
          .inheritInheritableThreadLocals(false)
          .unstarted(() -> awaitWriter(PATIENCE_AT_EXIT));
  private static @Nullable Thread writer;
  private static long dropped;

  private record Entry(String logger, Level level, String message, @Nullable Throwable cause) {}

  private Log() {}

  public static void info(String message) {
    add(new Entry(OURS, Level.INFO, message, null));
  }

  public static void warn(String message) {
    warn(message, null);
  }

  public static void warn(String message, @Nullable Throwable cause) {
    add(new Entry(OURS, Level.WARN, message, cause));
  }

  public static void error(String message, Throwable cause) {
    add(new Entry(OURS, Level.ERROR, message, cause));
  }

  /** Warns under a name of its own, so that a user who knows can silence it. */
  public static void slowdown(String message) {
    add(new Entry(SLOWDOWN, Level.WARN, message, null));
  }

  /** Warns of a setting that has no effect, also under a name of its own. */
  public static void ignoredSetting(String message) {
    add(new Entry(SETTINGS, Level.WARN, message, null));
  }

  /** Passes on a line of UCX's own log. */
  public static void fromUcx(Level level, String message) {
    add(new Entry(UCX, level, message, null));
  }

  /** Gives what is queued a moment to be written, as the process may be about to end. */
  public static void flush() {
    awaitWriter(PATIENCE);
  }

  private static void awaitWriter(Duration limit) {
    Thread thread;
    synchronized (QUEUE) {
      thread = writer;
    }
    try {
      if (thread != null && !thread.equals(Thread.currentThread())) {
        var _ = thread.join(limit);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** The hook is there only while lines wait, so that it keeps no class loader alive. */
  private static void holdExit(boolean hold) {
    try {
      if (hold) {
        Runtime.getRuntime().addShutdownHook(AT_EXIT);
      } else {
        Runtime.getRuntime().removeShutdownHook(AT_EXIT);
      }
    } catch (IllegalStateException expected) {
      // The exit has begun. A hook of the user's that closes a worker or context waits in flush.
    }
  }

  private static void add(Entry entry) {
    synchronized (QUEUE) {
      if (QUEUE.size() < MOST_QUEUED) {
        QUEUE.add(entry);
      } else {
        dropped++;
      }
      if (writer == null || !writer.isAlive()) {
        writer = Thread.ofPlatform().daemon().name("ucx-log").start(Log::write);
        // A writer that ran out of heap has left the hook in place.
        holdExit(false);
        holdExit(true);
      }
    }
  }

  private static void write() {
    for (Entry entry = next(); entry != null; entry = next()) {
      try {
        LoggerFactory.getLogger(entry.logger())
            .atLevel(entry.level())
            .setCause(entry.cause())
            .log(entry.message());
      } catch (Throwable appenderFailure) {
        Thread thread = Thread.currentThread();
        thread.getUncaughtExceptionHandler().uncaughtException(thread, appenderFailure);
      }
    }
  }

  private static @Nullable Entry next() {
    synchronized (QUEUE) {
      if (QUEUE.isEmpty() && dropped > 0) {
        warn(dropped + " log lines were dropped, as the appender could not keep up");
        dropped = 0;
      } else if (QUEUE.isEmpty()) {
        writer = null;
        holdExit(false);
      }
      return QUEUE.poll();
    }
  }
}
