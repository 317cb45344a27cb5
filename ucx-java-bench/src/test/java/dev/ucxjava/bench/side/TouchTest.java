package dev.ucxjava.bench.side;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.foreign.MemorySegment;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TouchTest {
  private static final int SIZE = 40_003;

  private final Touch touch = new Touch(Workload.of(Workload.Stack.FUTURES).withTouch());
  private final MemorySegment message = MemorySegment.ofArray(new byte[SIZE]);

  @Test
  void eachMessageHasBytesOfItsOwn() {
    for (int i = 0; i < 130; i++) {
      touch.write(message);
      touch.read(message);
    }
    assertThat(message.toArray(JAVA_BYTE)).containsOnly((byte) 130);
    assertThatThrownBy(() -> touch.read(message)).hasMessageContaining("differs");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 16_383, 16_384, SIZE - 4, SIZE - 1})
  void noByteGoesUnread(int offset) {
    touch.write(message);
    message.set(JAVA_BYTE, offset, (byte) 0);
    assertThatThrownBy(() -> touch.read(message)).hasMessageContaining("differs");
  }
}
