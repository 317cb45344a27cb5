package dev.ucxjava.internal.memory;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.TimeLimit;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

/** A byte queue, against one array of all that it should hold. */
class ByteQueueModelTest {
  /** Around the ends of a smallest block and of a shared one. */
  private static final List<Integer> SIZES = List.of(1, 7, 63, 64, 16_384, 32_767, 32_768, 32_769);

  enum Verb {
    APPEND,
    ADD_LAST,
    ADD_FIRST,
    READ
  }

  record Step(Verb verb, int size) {}

  @Provide
  Arbitrary<List<Step>> sequences() {
    return Combinators.combine(Arbitraries.of(Verb.class), Arbitraries.of(SIZES))
        .as(Step::new)
        .list()
        .ofMaxSize(20);
  }

  @Property(tries = 50, seed = "1")
  void bytesLeaveInOrderAndNoBlockStays(@ForAll("sequences") List<Step> steps) {
    BufferPool pool = new BufferPool(1L << 40);
    try {
      TimeLimit.run(() -> follow(steps, pool));
    } finally {
      pool.close();
    }
  }

  private static void follow(List<Step> steps, BufferPool pool) {
    ByteQueue queue = new ByteQueue(pool);
    byte[] model = {};
    int seed = 0;
    for (Step step : steps) {
      MemorySegment source = Bytes.pattern(step.size + 1, seed++);
      byte[] bytes = source.asSlice(1).toArray(JAVA_BYTE);
      model =
          switch (step.verb) {
            case APPEND -> {
              queue.append(source, 1, step.size);
              yield join(model, bytes);
            }
            case ADD_LAST -> {
              queue.addLast(blockOf(bytes, pool), step.size);
              yield join(model, bytes);
            }
            case ADD_FIRST -> {
              queue.addFirst(blockOf(bytes, pool), step.size);
              yield join(bytes, model);
            }
            case READ -> read(queue, model, Math.min(step.size, model.length));
          };
      assertThat(queue.isEmpty()).isEqualTo(model.length == 0);
    }
    read(queue, model, model.length);
    assertThat(queue.isEmpty()).isTrue();
    assertThat(pool.bytesInUse()).isZero();
  }

  /** Checks and removes that many bytes, and returns the rest of the model. */
  private static byte[] read(ByteQueue queue, byte[] model, int size) {
    MemorySegment expected = MemorySegment.ofArray(model);
    for (long done = 0; done < size; ) {
      long length = Math.min(queue.front().byteSize(), size - done);
      assertThat(length).isPositive();
      assertThat(queue.front().asSlice(0, length).mismatch(expected.asSlice(done, length)))
          .isEqualTo(-1);
      queue.skip(length);
      done += length;
    }
    return expected.asSlice(size).toArray(JAVA_BYTE);
  }

  private static Block blockOf(byte[] bytes, BufferPool pool) {
    Block block = pool.take(bytes.length);
    block.fill(MemorySegment.ofArray(bytes), 0, bytes.length);
    return block;
  }

  private static byte[] join(byte[] first, byte[] second) {
    return ByteBuffer.allocate(first.length + second.length).put(first).put(second).array();
  }
}
