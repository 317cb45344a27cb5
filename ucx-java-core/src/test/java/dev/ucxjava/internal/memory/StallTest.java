package dev.ucxjava.internal.memory;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class StallTest {
  private final Stall stall = new Stall();

  @Test
  void aPoolThatHasRoomOrGetsSomeBackIsNotStuck() {
    stall.note(true);
    assertThat(stall.endRound()).isFalse();
    stall.eased();
    assertThat(refusingRound()).isFalse();
  }

  @Test
  void aLastingStallIsReportedEverMoreRarelyAndTheNextAtOnce() {
    assertThat(IntStream.rangeClosed(1, 20).filter(_ -> refusingRound()))
        .containsExactly(1, 2, 4, 8, 16);
    stall.eased();
    assertThat(stall.endRound()).isFalse();
    assertThat(refusingRound()).isTrue();
  }

  private boolean refusingRound() {
    stall.note(false);
    return stall.endRound();
  }
}
