package dev.ucxjava;

import static dev.ucxjava.testing.Waits.await;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.OperatingSystemMXBean;
import dev.ucxjava.testing.ChildProcess;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Prerequisites;
import dev.ucxjava.testing.Route;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Sizes that do not fit an int, between two processes. */
@Timeout(150)
class HugeMessageTest {
  private static final long SIZE = (1L << 31) + 1;
  private static final long TAG = 1;
  private static final int ID = 1;

  /**
   * Both ends, both sides of 2^31, and an uneven stride between. The pages that have no marker are
   * never written by the sender, which keeps the test quick.
   */
  private static final long[] MARKERS =
      LongStream.concat(
              LongStream.iterate(0, offset -> offset < SIZE, offset -> offset + 33_554_467),
              LongStream.of(SIZE - 2, SIZE - 1))
          .toArray();

  /** One buffer serves both routes, as most of the time goes into touching its pages. */
  private static Context pool;

  private static Buffer received;

  @BeforeAll
  static void allocate() {
    long memory =
        ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize();
    Prerequisites.require(memory > 3 * SIZE, "6 GiB of memory");
    pool = Context.create();
    received = pool.allocate(SIZE);
  }

  @AfterAll
  static void free() {
    if (received != null) {
      received.close();
      pool.close();
    }
  }

  @ParameterizedTest
  @EnumSource
  void twoGibibytesAndOneArriveByTagAndByActiveMessage(Route route) {
    CompletableFuture<Endpoint> accepted = new CompletableFuture<>();
    try (Context context = route.context();
        Worker worker = context.newWorker();
        Listener listener = worker.listen(Pair.ANY_PORT, accepted::complete);
        ChildProcess sender =
            ChildProcess.java(Sender.class, route.name(), "" + listener.localAddress().getPort())
                .start()) {
      MemorySegment into = received.segment();
      Endpoint endpoint = await(accepted);

      assertThat(await(endpoint.receive(TAG, into)).size()).isEqualTo(SIZE);
      assertMarked(into, 1);
      assertThat(endpoint.transports().getFirst().name().equals("tcp"))
          .isEqualTo(route == Route.TCP);

      CompletableFuture<Long> size = new CompletableFuture<>();
      worker.onMessage(
          ID, message -> message.receiveInto(into).thenRun(() -> size.complete(message.size())));
      assertThat(await(size)).isEqualTo(SIZE);
      assertMarked(into, 2);
      sender.awaitSuccess();
    }
  }

  private static void assertMarked(MemorySegment message, int round) {
    for (int i = 0; i < MARKERS.length; i++) {
      assertThat(message.get(JAVA_BYTE, MARKERS[i]))
          .as("byte %d", MARKERS[i])
          .isEqualTo(marker(i, round));
    }
  }

  private static MemorySegment mark(MemorySegment message, int round) {
    for (int i = 0; i < MARKERS.length; i++) {
      message.set(JAVA_BYTE, MARKERS[i], marker(i, round));
    }
    return message;
  }

  /** Never 0, and different in each place and round. */
  private static byte marker(int index, int round) {
    return (byte) (2 * index + round);
  }

  static final class Sender {
    public static void main(String[] arguments) {
      var address = new InetSocketAddress("127.0.0.1", Integer.parseInt(arguments[1]));
      try (Context context = Route.valueOf(arguments[0]).context();
          Worker worker = context.newWorker();
          Buffer buffer = context.allocate(SIZE);
          Endpoint endpoint = await(worker.connect(address))) {
        await(endpoint.send(TAG, mark(buffer.segment(), 1)));
        await(endpoint.sendMessage(ID, MemorySegment.NULL, mark(buffer.segment(), 2)));
      }
    }
  }
}
