package dev.ucxjava.internal.os;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LockLimitTest {
  private static final long MIB = 1 << 20;

  @ParameterizedTest
  @CsvSource({
    "65536, 00000000a80425fb, 4294967295, 65536",
    "unlimited, 0000000000000000, 4294967295, 9223372036854775807",
    "65536, 000001ffffffffff, 4294967295, 9223372036854775807",
    "65536, 000001ffffffffff, 65536, 65536"
  })
  void onlyTheHostsOwnCapabilityLiftsIt(String soft, String capabilities, long users, long bytes) {
    LockLimit limit =
        LockLimit.parse(
            "Max locked memory         " + soft + "                unlimited            bytes\n",
            "CapPrm:\t000001ffffffffff\nCapEff:\t" + capabilities + "\n",
            "         0          0 %10d\n".formatted(users));
    assertThat(limit.bytes()).isEqualTo(bytes);
  }

  @Test
  void aWorkerNeedsRoomBesideTheOthersAndBesideWhatIsLocked() {
    LockLimit limit = new LockLimit(256 * MIB);
    assertThat(limit.admitsWorker(1, 70 * MIB)).isTrue();
    assertThat(limit.admitsWorker(2, 0)).isFalse();
    assertThat(limit.admitsWorker(0, 200 * MIB)).isFalse();
  }
}
