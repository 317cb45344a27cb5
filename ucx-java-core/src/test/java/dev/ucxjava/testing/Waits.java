package dev.ucxjava.testing;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Waits that end: a test's timeout cannot interrupt {@code join()}. */
public final class Waits {
  private static final long LIMIT_SECONDS = 40;

  private Waits() {}

  public static <T> T await(CompletableFuture<T> future) {
    try {
      return future.get(LIMIT_SECONDS, TimeUnit.SECONDS);
    } catch (InterruptedException | ExecutionException | TimeoutException e) {
      throw new AssertionError("the future did not succeed", e);
    }
  }

  /** What the future fails with. */
  public static Throwable failureOf(CompletableFuture<?> future) {
    try {
      throw new AssertionError("succeeded with " + future.get(LIMIT_SECONDS, TimeUnit.SECONDS));
    } catch (ExecutionException e) {
      return e.getCause();
    } catch (InterruptedException | TimeoutException e) {
      throw new AssertionError("the future did not end", e);
    }
  }

  public static void until(String what, BooleanSupplier condition) {
    if (!holdsWithin(Duration.ofSeconds(LIMIT_SECONDS), condition)) {
      throw new AssertionError("waited in vain until " + what);
    }
  }

  static boolean holdsWithin(Duration limit, BooleanSupplier condition) {
    long deadline = System.nanoTime() + limit.toNanos();
    while (!condition.getAsBoolean()) {
      if (System.nanoTime() - deadline > 0) {
        return false;
      }
      LockSupport.parkNanos(500_000);
    }
    return true;
  }
}
