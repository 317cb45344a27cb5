package dev.ucxjava.internal.jfr;

import dev.ucxjava.EndpointClosedException;
import dev.ucxjava.Traffic;
import dev.ucxjava.Transport;
import dev.ucxjava.UcxException;
import dev.ucxjava.internal.log.Log;
import java.util.List;
import jdk.jfr.FlightRecorder;
import org.jspecify.annotations.Nullable;

/**
 * Tells Java Flight Recorder what happens. No event class is loaded before the recorder has been
 * started: loading one slows a JVM's start, and fails on a runtime without {@code jdk.jfr}.
 */
public final class Flight {
  private static final boolean HAS_RECORDER = hasRecorder();

  private Flight() {}

  /** A connection has opened, after so many nanoseconds. */
  public static void connected(Object peer, List<Transport> transports, long setUpTime) {
    if (isStarted()) {

      guarded(() -> Events.Connect.record(peer.toString(), transports, setUpTime));
    }
  }

  /** A connection has ended, or did not open; in order if there is no failure. */
  public static void ended(
      Object peer, Traffic traffic, long lifetime, @Nullable UcxException failure) {
    if (!isStarted()) {
      return;
    }

    if (failure == null || failure instanceof EndpointClosedException) {
      guarded(() -> Events.Close.record(peer.toString(), lifetime, failure != null, traffic));
    } else {
      guarded(() -> Events.Failure.record(peer.toString(), lifetime, failure));
    }
  }

  public static void stalled(String what, long nanos) {
    if (isStarted()) {
      guarded(() -> Events.Stall.record(what, nanos));
    }
  }

  public static void copied(long bytes) {
    if (isStarted()) {
      guarded(() -> Events.LargeCopy.record(bytes));
    }
  }

  /**
   * The recorder rewrites an event's class as it loads, and the caller is midway through a step.
   */
  private static void guarded(Runnable recording) {
    try {
      recording.run();
    } catch (RuntimeException | LinkageError e) {
      Log.warn("Lost a Flight Recorder event", e);
    }
  }

  private static boolean isStarted() {
    return HAS_RECORDER && FlightRecorder.isInitialized();
  }

  private static boolean hasRecorder() {
    Module recorder = ModuleLayer.boot().findModule("jdk.jfr").orElse(null);
    return recorder != null && Flight.class.getModule().canRead(recorder);
  }
}
