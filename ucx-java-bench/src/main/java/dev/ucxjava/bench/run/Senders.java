package dev.ucxjava.bench.run;

import dev.ucxjava.bench.run.Run.Pattern;
import dev.ucxjava.bench.side.Side;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/** Threads that share a stream among them. They are started ahead, so that this is not timed. */
final class Senders {
  private final CompletableFuture<Boolean> gate = new CompletableFuture<>();
  private final CompletableFuture<?> allDone;

  Senders(Side side, Pattern pattern, long count) {
    Thread.Builder threads = pattern.virtual() ? Thread.ofVirtual() : Thread.ofPlatform().daemon();
    Executor threadEach = threads::start;
    var shares = new CompletableFuture<?>[pattern.threads()];
    for (int i = 0; i < shares.length; i++) {
      long share = (count + i) / shares.length;
      shares[i] = CompletableFuture.runAsync(() -> push(side, share), threadEach);
    }
    allDone = CompletableFuture.allOf(shares);
  }

  /** Lets them send, and waits until all have. */
  void release() {
    gate.complete(true);
    allDone.join();
  }

  private void push(Side side, long count) {
    gate.join();
    for (long i = 0; i < count; i++) {
      side.push();
    }
  }
}
