package dev.ucxjava.internal.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class PoolBudgetTest {
  private static final long MIB = 1 << 20;

  private final BufferPool pool = new BufferPool(16 * MIB);

  @AfterEach
  void close() {
    pool.close();
  }

  @Test
  void receivesFillThreeQuartersAndLeaveTheRest() {
    Block first = pool.takeToReceive(12 * MIB);
    assertThat(pool.takeToReceive(BufferPool.SHORT)).isNull();
    assertThat(pool.takeWithinLimit(4 * MIB)).isNotNull();
    assertThatExceptionOfType(PoolFullException.class)
        .isThrownBy(() -> pool.takeWithinLimit(1))
        .matches(PoolFullException::isPassing);

    first.release();
    assertThat(pool.takeToReceive(12 * MIB)).isNotNull();
    assertThat(pool.bytesInUse()).isEqualTo(16 * MIB);
  }

  @Test
  void shortReceivesGoOnForAnEighth() {
    pool.takeToReceive(12 * MIB);
    assertThat(Stream.generate(() -> pool.takeToReceive(2048)).limit(5000).filter(Objects::nonNull))
        .hasSize(1024);
  }

  @Test
  void untakenMessagesKeepNeitherReceivesNorAllocationsOut() {
    pool.takeToKeep(64 * MIB);
    assertThat(pool.takeToReceive(8 * MIB)).isNotNull();
    assertThat(pool.takeWithinLimit(4 * MIB)).isNotNull();
  }

  @Test
  void theLargestReceiveGetsPastAnUntakenMessage() {
    pool.takeToKeep(8192);
    assertThat(pool.takeToReceive(12 * MIB)).isNotNull();
  }

  @Test
  void severalBlocksAreTakenAllOrNone() {
    pool.takeToReceive(8 * MIB);
    assertThat(pool.takeToReceive(new long[] {3 * MIB, 0, 2 * MIB}, false)).isNull();
    assertThat(pool.bytesInUse()).isEqualTo(8 * MIB);
    assertThat(pool.takeToReceive(new long[] {3 * MIB, 0, MIB}, false)).hasSize(3);
    assertThat(pool.whyNeverReceived(Long.MAX_VALUE, Long.MAX_VALUE, 2)).contains("poolLimit");
  }

  @Test
  void aWatcherHearsOnceOfABlockThatComesBack() {
    var calls = new AtomicInteger();
    pool.watch(calls::incrementAndGet);
    pool.take(1).release();
    pool.take(1).release();
    assertThat(calls).hasValue(1);
  }
}
