package dev.ucxjava.internal.ucx;

/** What the callers of native method handles share. */
public final class Linkage {
  private Linkage() {}

  /** What to throw for the checked {@code Throwable} that a method handle declares. */
  public static RuntimeException unchecked(Throwable thrown) {
    if (thrown instanceof Error error) {
      throw error;
    }
    return thrown instanceof RuntimeException e ? e : new IllegalStateException(thrown);
  }
}
