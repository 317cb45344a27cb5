package dev.ucxjava.internal.memory;

import dev.ucxjava.testing.Waits;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Phaser;
import java.util.function.IntConsumer;

/** Runs an action on several threads at once, and fails if any of them does. */
final class Race {
  static final int THREADS = 4;

  private Race() {}

  /** The action is given its thread's number. */
  static void run(IntConsumer action) {
    Phaser start = new Phaser(THREADS);
    List<CompletableFuture<Void>> runners = new ArrayList<>();
    for (int i = 0; i < THREADS; i++) {
      int thread = i;
      runners.add(
          CompletableFuture.runAsync(
              () -> {
                start.arriveAndAwaitAdvance();
                action.accept(thread);
              },
              Thread.ofPlatform().daemon()::start));
    }
    Waits.await(CompletableFuture.allOf(runners.toArray(CompletableFuture<?>[]::new)));
  }
}
