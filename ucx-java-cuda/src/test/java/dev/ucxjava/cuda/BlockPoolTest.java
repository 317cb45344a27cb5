package dev.ucxjava.cuda;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BlockPoolTest {
  private static final long MIB = 1 << 20;

  @ParameterizedTest
  @CsvSource({
    "0, 256",
    "256, 256",
    "257, 512",
    "888884, 1048576",
    "2097152, 2097152",
    "2097153, 4194304",
    "268435456, 268435456",
    "2147483649, 2415919104"
  })
  void roundsUpToABlockSize(long size, long blockSize) {
    assertThat(BlockPool.blockSize(size)).isEqualTo(blockSize);
  }

  @Test
  void servesRepeatedRequestsFromOneAllocation() {
    var pool = new HostBackedPool(64 * MIB, 64 * MIB).pool;
    for (int i = 0; i < 1000; i++) {
      pool.giveBack(pool.take(888_884));
    }
    assertThat(pool.usage()).isEqualTo(new PoolUsage(0, 16 * MIB, 1));
  }

  @Test
  void freesWhatExceedsTheIdleLimitOnlyInTheBackground() {
    var host = new HostBackedPool(64 * MIB, 2 * MIB);
    var inUse = host.pool.take(256);
    host.pool.giveBack(host.pool.take(512));
    host.pool.giveBack(host.pool.take(1024));
    assertThat(host.allocatedBytes()).isEqualTo(6 * MIB);
    host.runBackgroundWork();
    assertThat(host.allocatedBytes()).isEqualTo(4 * MIB);

    host.pool.idleLimit(0);
    host.runBackgroundWork();
    assertThat(host.allocatedBytes()).isEqualTo(2 * MIB);
    host.pool.giveBack(inUse);
    host.runBackgroundWork();
    assertThat(host.allocatedBytes()).isZero();
  }

  @Test
  void whenMemoryRunsOutFreesIdleSlabsAndSettlesForOneBlock() {
    var host = new HostBackedPool(5 * MIB, 64 * MIB);
    host.pool.giveBack(host.pool.take(256));
    host.pool.take(4 * MIB);
    assertThat(host.allocatedBytes()).isEqualTo(4 * MIB);

    assertThatExceptionOfType(CudaException.class)
        .isThrownBy(() -> host.pool.take(2 * MIB))
        .matches(CudaException::isOutOfMemory);
    assertThat(host.pool.usage()).isEqualTo(new PoolUsage(4 * MIB, 4 * MIB, 2));
  }

  @Test
  void liveBlocksNeverOverlap() {
    var host = new HostBackedPool(1024 * MIB, 8 * MIB);
    var random = new Random(1);
    List<BlockPool.Block> live = new ArrayList<>();
    var endByStart = new TreeMap<Long, Long>();
    for (int step = 0; step < 5000; step++) {
      if (!live.isEmpty() && random.nextBoolean()) {
        var block = live.remove(random.nextInt(live.size()));
        endByStart.remove(block.address());
        host.pool.giveBack(block);
      } else {
        long size = 1 + random.nextLong(1L << random.nextInt(18));
        var block = host.pool.take(size);
        Map.Entry<Long, Long> below = endByStart.lowerEntry(block.address() + size);
        assertThat(below == null ? 0 : below.getValue()).isLessThanOrEqualTo(block.address());
        endByStart.put(block.address(), block.address() + size);
        live.add(block);
      }
      if (step % 500 == 0) {
        host.runBackgroundWork();
      }
    }
    live.forEach(host.pool::giveBack);
    host.pool.trim(0);
    assertThat(host.pool.usage().reservedBytes()).isZero();
    assertThat(host.allocatedBytes()).isZero();
  }
}
