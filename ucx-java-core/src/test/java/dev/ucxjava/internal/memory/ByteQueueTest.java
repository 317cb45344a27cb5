package dev.ucxjava.internal.memory;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.testing.Bytes;
import java.lang.foreign.MemorySegment;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ByteQueueTest {
  private static final int SHARED_BLOCK = 32 << 10;

  private final BufferPool pool = new BufferPool(1L << 40);
  private final ByteQueue queue = new ByteQueue(pool);

  @AfterEach
  void close() {
    pool.close();
  }

  @Test
  void smallAppendsShareABlockToItsLastByte() {
    MemorySegment bytes = Bytes.pattern(SHARED_BLOCK, 1);
    queue.append(bytes, 0, SHARED_BLOCK - 1);
    queue.append(bytes, SHARED_BLOCK - 1, 1);
    assertThat(pool.bytesInUse()).isEqualTo(SHARED_BLOCK);

    queue.append(bytes, 0, 1);
    assertThat(pool.bytesInUse()).isEqualTo(2 * SHARED_BLOCK);
    Bytes.check(queue.front(), SHARED_BLOCK, 1);
  }

  @Test
  void aBlockGoesBackWithItsLastByte() {
    queue.append(Bytes.of("abc"), 0, 3);
    queue.skip(2);
    assertThat(Bytes.text(queue.front())).isEqualTo("c");
    assertThat(pool.bytesInUse()).isEqualTo(SHARED_BLOCK);

    queue.skip(1);
    assertThat(queue.isEmpty()).isTrue();
    assertThat(pool.bytesInUse()).isZero();
  }

  @Test
  void bytesThatArePutBackComeBeforeAPartlyReadBlock() {
    queue.append(Bytes.of("abcd"), 0, 4);
    queue.skip(2);
    Block takenBack = pool.take(2);
    takenBack.fill(Bytes.of("AB"), 0, 2);
    queue.addFirst(takenBack, 2);

    assertThat(Bytes.text(queue.front())).isEqualTo("AB");
    queue.skip(2);
    assertThat(Bytes.text(queue.front())).isEqualTo("cd");
  }

  @Test
  void clearingReleasesEveryBlock() {
    queue.append(Bytes.of("abc"), 0, 3);
    queue.addLast(pool.take(10), 10);
    queue.addFirst(pool.take(10), 10);
    queue.clear();

    assertThat(queue.isEmpty()).isTrue();
    assertThat(pool.bytesInUse()).isZero();
  }
}
