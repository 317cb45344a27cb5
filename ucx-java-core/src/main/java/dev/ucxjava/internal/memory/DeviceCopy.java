package dev.ucxjava.internal.memory;

/**
 * A copy that a device has been given. Its memory must last until {@link #finish()} has returned.
 */
public interface DeviceCopy {
  /** One that could not be started. */
  DeviceCopy FAILED = () -> false;

  /** Whether {@link #finish()} would not have to wait. */
  default boolean isOver() {
    return true;
  }

  /** Waits for its end, and returns whether it succeeded. To be called once. */
  boolean finish();
}
