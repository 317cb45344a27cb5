package dev.ucxjava.internal.worker.progress;

import dev.ucxjava.internal.engine.Engine;
import dev.ucxjava.internal.jfr.Flight;
import dev.ucxjava.internal.log.Log;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * Keeps a blocked callback from stopping the worker. After one look a new progress thread takes
 * over; after a second of looks the callback is reported and later handlers may start beside it. It
 * counts looks rather than time, so that a pause of the whole JVM alarms nobody.
 */
final class Watchdog {
  private static final int LOOKS_UNTIL_REPORT = 1000 / Engine.TICK_MILLIS;
  private static final int MOST_BLOCKED = 256;

  private final Driver driver;
  private final Thread thread;
  private final List<Blocked> blocked = new ArrayList<>();
  private long lastSequence;

  private static final class Blocked {
    final ProgressThread progress;
    int looks;

    Blocked(ProgressThread progress) {
      this.progress = progress;
    }
  }

  Watchdog(Driver driver) {
    this.driver = driver;
    this.thread = Thread.ofPlatform().daemon().name("ucx-watchdog").unstarted(this::watch);
  }

  void start() {
    thread.start();
  }

  /** Starts a thread in place of one that is blocked, and returns false if there are too many. */
  synchronized boolean relieve(ProgressThread stuck) {
    blocked.removeIf(entry -> !entry.progress.thread.isAlive());
    if (!stuck.equals(driver.progress)) {
      return true;
    }
    if (blocked.size() >= MOST_BLOCKED) {
      return false;
    }
    ProgressThread successor = new ProgressThread(driver);
    driver.progress = successor;
    try {
      successor.thread.start();
    } catch (RuntimeException | Error e) {
      driver.progress = stuck;
      throw e;
    }
    blocked.add(new Blocked(stuck));
    return true;
  }

  void threadEnded() {
    if (driver.isStopping()) {
      LockSupport.unpark(thread);
    }
  }

  void awaitEnd() throws InterruptedException {
    thread.join(2 * Engine.TICK_MILLIS);
  }

  private void watch() {
    while (!finished()) {
      LockSupport.parkNanos(this, pauseNanos());
      Thread.interrupted();
      try {
        lookOrStep();
      } catch (RuntimeException | Error e) {
        ProgressThread.report(e);
      }
    }
  }

  private synchronized long pauseNanos() {
    return blocked.isEmpty() ? driver.progress.sleepNanos : Engine.TICK_NANOS;
  }

  private void lookOrStep() {
    try {
      look();
    } catch (RuntimeException | Error e) {
      driver.turn(null);
      throw e;
    }
  }

  private boolean finished() {
    if (!driver.isStopping()) {
      return false;
    }
    driver.lock.lock();
    try {
      return driver.finished();
    } finally {
      driver.lock.unlock();
    }
  }

  private void look() {
    ProgressThread current = driver.progress;
    long sequence = current.taskSequence.get();
    boolean stuck = (sequence & 1) == 1 && sequence == lastSequence;
    lastSequence = sequence;
    if (stuck && !relieve(current)) {
      // With no thread to spare, at least heartbeats and waiters go on.
      driver.turn(null);
    } else if (stuck) {
      lastSequence = 0;
    }
    for (ProgressThread progress : overdue()) {
      report(progress);
    }
  }

  private synchronized List<ProgressThread> overdue() {
    blocked.removeIf(entry -> !entry.progress.thread.isAlive());
    List<ProgressThread> overdue = new ArrayList<>(0);
    for (Blocked entry : blocked) {
      if (++entry.looks == LOOKS_UNTIL_REPORT) {
        overdue.add(entry.progress);
      }
    }
    return overdue;
  }

  private void report(ProgressThread progress) {
    boolean heldHandlersUp;
    driver.lock();
    try {
      heldHandlersUp = driver.agenda.release(progress);
    } finally {
      driver.unlock();
    }
    if (heldHandlersUp || !progress.waitsForUs) {
      Throwable stack = new Throwable("stack of " + progress.thread.getName());
      stack.setStackTrace(progress.thread.getStackTrace());
      Flight.stalled("a callback on " + progress.thread.getName(), TimeUnit.SECONDS.toNanos(1));
      Log.warn(
          "A callback has blocked a worker's progress thread for a second. Another thread has taken"
              + " over"
              + (heldHandlersUp ? ", and later handlers now run beside this one" : "")
              + ". Move blocking work to an executor.",
          stack);
    }
  }
}
