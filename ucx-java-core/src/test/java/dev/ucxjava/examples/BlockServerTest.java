package dev.ucxjava.examples;

import static dev.ucxjava.testing.Waits.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ucxjava.Buffer;
import dev.ucxjava.Context;
import dev.ucxjava.MessageRejectedException;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Route;
import dev.ucxjava.testing.Waits;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The block server under 300 virtual threads, through a restart and under overload. */
class BlockServerTest {
  private static final int THREADS = 300;
  private static final int SIZES = 15;
  private static final long POOL_LIMIT = 128 << 20;

  /** Room for all the blocks, which one loan so keeps from being copied. */
  private static final MemorySegment MEMORY = Arena.global().allocate(4096L << SIZES);

  /** By key, from 4 KiB to 64 MiB. */
  private final List<MemorySegment> blocks =
      IntStream.range(0, SIZES)
          .mapToObj(key -> Bytes.fill(MEMORY.asSlice(4096L << key, 4096L << key), key))
          .toList();

  private final Map<String, LongAdder> outcomes = new ConcurrentHashMap<>();
  private final ExecutorService disk = Executors.newSingleThreadExecutor();
  private volatile boolean running = true;

  /** Checks what it is given, in place of keeping it. */
  private class CheckingStore implements BlockServer.Store {
    private final Context context;
    private final Set<Long> keys = ConcurrentHashMap.newKeySet();

    CheckingStore(Context context) {
      this.context = context;
    }

    @Override
    public void put(long key, MemorySegment block) {
      assertThat(block.mismatch(blocks.get((int) key))).isEqualTo(-1);
      keys.add(key);
    }

    @Override
    public Optional<Buffer> get(long key) {
      return keys.contains(key)
          ? Optional.of(context.borrow(blocks.get((int) key), () -> {}))
          : Optional.empty();
    }
  }

  @AfterEach
  void close() {
    disk.close();
  }

  @ParameterizedTest
  @EnumSource
  void aRestartFailsNoCallBeyondClosedNotHandled(Route route) {
    try (Context servers = route.builder().poolLimit(POOL_LIMIT).build();
        Context clients = route.builder().poolLimit(POOL_LIMIT).build()) {
      var store = new CheckingStore(servers);
      var server = new BlockServer(servers, Pair.ANY_PORT, store, disk);
      var client =
          new BlockClient(
              clients.newWorker().reconnector(server.address()), Duration.ofSeconds(40));
      try (Buffer _ = clients.borrow(MEMORY, () -> {})) {
        assertThatThrownBy(() -> client.get(0))
            .cause()
            .extracting("code")
            .isEqualTo(BlockServer.NOT_FOUND);
        IntStream.range(0, SIZES).forEach(key -> client.put(key, blocks.get(key)));
        try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
          IntStream.range(0, THREADS)
              .forEach(seed -> threads.execute(() -> callAtRandom(client, seed)));
          try {
            for (int restart = 0; restart < 2; restart++) {
              awaitMore("ok", 600);
              server.close();
              server = new BlockServer(servers, server.address(), store, disk);
            }
            awaitMore("ok", 600);
          } finally {
            running = false;
          }
        }
      }
      server.close();
      assertThat(outcomes).containsOnlyKeys("ok", "closed, not handled");
    }
  }

  @ParameterizedTest
  @EnumSource
  void tenTimesItsLoadKeepsDeadlinesAndThePoolsLimit(Route route) {
    try (Context servers = route.builder().poolLimit(POOL_LIMIT).build();
        Context clients = route.context();
        Buffer _ = clients.borrow(MEMORY, () -> {})) {
      var slow =
          new CheckingStore(servers) {
            @Override
            public void put(long key, MemorySegment block) {
              LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(10));
            }
          };
      var server = new BlockServer(servers, Pair.ANY_PORT, slow, disk);
      // It serves 100 puts in a second, and is offered at least 1,000.
      var client =
          new BlockClient(
              clients.newWorker().reconnector(server.address()), Duration.ofMillis(300));
      await(client.server().endpoint());
      var peak = new LongAccumulator(Math::max, 0);
      try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
        IntStream.range(0, THREADS)
            .forEach(seed -> threads.execute(() -> putUntilStopped(client, 4 + seed % 9)));
        try {
          Waits.until(
              "enough calls have ended",
              () -> {
                peak.accumulate(server.stats().pooledBytesInUse());
                return count("TimeoutException") > 1500;
              });
        } finally {
          running = false;
        }
      }
      assertThat(outcomes.keySet()).isSubsetOf("ok", "TimeoutException");
      new BlockClient(client.server(), Duration.ofSeconds(40)).put(0, blocks.get(0));
      assertThat(peak.get()).isBetween(POOL_LIMIT / 4, POOL_LIMIT);
      Waits.until("all is given back", () -> server.stats().pooledBytesInUse() == 0);
      server.close();
    }
  }

  private void callAtRandom(BlockClient client, int seed) {
    var random = new Random(seed);
    while (running) {
      // Each size moves about as many bytes as the one before.
      int key =
          Math.min(SIZES - 1, Integer.numberOfTrailingZeros(random.nextInt()) + random.nextInt(4));
      record(
          random.nextBoolean()
              ? () -> client.put(key, blocks.get(key))
              : () -> {
                try (Buffer block = client.get(key)) {
                  assertThat(block.segment().mismatch(blocks.get(key))).isEqualTo(-1);
                }
              });
    }
  }

  private void putUntilStopped(BlockClient client, int key) {
    while (running) {
      record(() -> client.put(key, blocks.get(key)));
    }
  }

  private void record(Runnable call) {
    String outcome = "ok";
    try {
      call.run();
    } catch (RuntimeException | AssertionError e) {
      outcome =
          switch (e.getCause()) {
            case MessageRejectedException rejection -> rejection.reason();
            case TimeoutException _ -> "TimeoutException";
            case null, default -> e.toString();
          };
    }
    outcomes.computeIfAbsent(outcome, _ -> new LongAdder()).increment();
  }

  private long count(String outcome) {
    return outcomes.getOrDefault(outcome, new LongAdder()).sum();
  }

  private void awaitMore(String outcome, long calls) {
    long goal = count(outcome) + calls;
    Waits.until("more calls are " + outcome + ", beside " + outcomes, () -> count(outcome) >= goal);
  }
}
