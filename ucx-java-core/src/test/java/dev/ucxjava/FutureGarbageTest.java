package dev.ucxjava;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import dev.ucxjava.testing.Pair;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** An operation allocates its future and nothing else, on any thread. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class FutureGarbageTest {
  private static final int SMALL = 96;
  private static final int BATCH = 100;
  private static final int BATCHES = 100;
  private static final int ATTEMPTS = 50;
  private static final Map<Class<?>, Integer> FIELD_SIZES =
      Map.of(long.class, 8, double.class, 8, boolean.class, 1, byte.class, 1);

  private final ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
  private final Pair pair = new Pair();
  private final Arena arena = pair.context.newArena();
  private final MemorySegment out = arena.allocate(8);
  private final MemorySegment in = arena.allocate(8);
  private final CompletableFuture<?>[] receives = new CompletableFuture<?>[BATCH];

  @AfterEach
  void close() {
    pair.close();
    arena.close();
  }

  @Test
  void whenTheReceiveComesFirst() {
    assertOnlyFuturesAreAllocated(
        () -> {
          postReceives();
          send();
        });
  }

  @Test
  void whenTheMessageComesFirst() {
    assertOnlyFuturesAreAllocated(
        () -> {
          send();
          postReceives();
        });
  }

  private void postReceives() {
    for (int i = 0; i < BATCH; i++) {
      receives[i] = pair.server.receive(1, in);
    }
  }

  private void send() {
    for (int i = 0; i < BATCH; i++) {
      pair.client.send(1, out).join();
    }
  }

  /** A send that ends at once shares its future, so a message costs that of its receive. */
  private void assertOnlyFuturesAreAllocated(Runnable batch) {
    int future = sizeOf(pair.server.receive(2, in).getClass());
    assertThat(future).as("bytes in a future").isLessThanOrEqualTo(SMALL);
    // Less than any further object; the slack is for the threads that park between batches.
    double limit = future + 8;
    double least = Double.MAX_VALUE;
    // Until the JIT has compiled the path, the JDK's own method handles allocate.
    for (int attempt = 0; attempt < ATTEMPTS && least > limit; attempt++) {
      least = Math.min(least, bytesPerMessage(batch));
    }
    assertThat(least).as("bytes for a send and its receive").isLessThanOrEqualTo(limit);
  }

  private double bytesPerMessage(Runnable batch) {
    long before = threads.getTotalThreadAllocatedBytes();
    for (int i = 0; i < BATCHES; i++) {
      batch.run();
      for (CompletableFuture<?> receive : receives) {
        receive.join();
      }
    }
    return (double) (threads.getTotalThreadAllocatedBytes() - before) / (BATCH * BATCHES);
  }

  /** With the compressed references that the JVM uses unless it is given a huge heap. */
  private static int sizeOf(Class<?> type) {
    int size = 12;
    for (Class<?> level = type; level != null; level = level.getSuperclass()) {
      for (Field field : level.getDeclaredFields()) {
        if (!Modifier.isStatic(field.getModifiers())) {
          size += FIELD_SIZES.getOrDefault(field.getType(), 4);
        }
      }
    }
    return Math.ceilDiv(size, 8) * 8;
  }
}
