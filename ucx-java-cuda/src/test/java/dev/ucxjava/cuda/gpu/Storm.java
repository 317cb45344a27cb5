package dev.ucxjava.cuda.gpu;

import dev.ucxjava.Endpoint;
import dev.ucxjava.cuda.Cuda;
import dev.ucxjava.cuda.CudaDevice;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Heavy traffic in device memory, which both ends of a connection run at once. */
final class Storm {
  private static final int LANES = 16;
  private static final int ROUNDS = 8;
  private static final int CHURNERS = 3;
  private static final int MAX_CHURNS = 1_000_000;
  private static final int MAX_FLOOD_ROUNDS = 10_000;

  private Storm() {}

  /**
   * Exchanges checked messages on many threads while others allocate and free. The pool keeps
   * nothing, so addresses come back for new allocations, and a stale registration would show.
   */
  static void exchange(Endpoint endpoint) {
    CudaDevice gpu = Cuda.device(0);
    var finished = new AtomicBoolean();
    try (var threads = Executors.newThreadPerTaskExecutor(Thread.ofPlatform().daemon().factory())) {
      var churners =
          Stream.generate(() -> CompletableFuture.runAsync(() -> churn(gpu, finished), threads))
              .limit(CHURNERS)
              .toList();
      try {
        IntStream.range(0, LANES)
            .mapToObj(lane -> CompletableFuture.runAsync(() -> lane(gpu, endpoint, lane), threads))
            .toList()
            .forEach(CompletableFuture::join);
      } finally {
        finished.set(true);
      }
      churners.forEach(CompletableFuture::join);
    }
  }

  /** Keeps large sends and receives in flight until one fails; runs {@code underWay} once. */
  static void flood(Endpoint endpoint, long size, Runnable underWay) {
    try (var arena = Cuda.device(0).newArena()) {
      MemorySegment out = arena.allocate(size);
      MemorySegment in = arena.allocate(size);
      for (int round = 0; round < MAX_FLOOD_ROUNDS; round++) {
        CompletableFuture<?> all =
            CompletableFuture.allOf(endpoint.receive(Peer.TAG, in), endpoint.send(Peer.TAG, out));
        if (round == 2) {
          underWay.run();
        }
        all.join();
      }
    }
  }

  private static void lane(CudaDevice gpu, Endpoint endpoint, int lane) {
    for (int round = 0; round < ROUNDS; round++) {
      long seed = (long) lane * ROUNDS + round;
      long size = 1 + (seed * 7919 % 64) * 65_537;
      try (var arena = gpu.newArena()) {
        var received = endpoint.receive(lane, arena);
        endpoint.send(lane, Pattern.write(arena.allocate(size), seed)).join();
        Pattern.check(received.join(), size, seed);
      }
    }
  }

  private static void churn(CudaDevice gpu, AtomicBoolean finished) {
    for (int i = 0; i < MAX_CHURNS && !finished.get(); i++) {
      try (var arena = gpu.newArena()) {
        gpu.fill(arena.allocate((1L + i % 8) << 20), (byte) i);
      }
      gpu.freeIdleMemory();
    }
  }
}
