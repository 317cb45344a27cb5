package dev.ucxjava.testing;

import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;

import java.time.Duration;
import org.junit.jupiter.api.function.Executable;

/** A timeout for each try of a property, as Jupiter's default does not reach jqwik. */
public final class TimeLimit {
  private TimeLimit() {}

  public static void run(Executable attempt) {
    assertTimeoutPreemptively(Duration.ofSeconds(60), attempt);
  }
}
