package dev.ucxjava;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.Arrays;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;

class RemoteKeyTest {

  private static final byte[] GOLDEN =
      HexFormat.of()
          .parseHex(
              "554a524b020000003900000001000000080706050403020100100000"
                  + "007f0000000000400100000004000000000000000003aabbccc245d8e1");

  private static final byte[] RAW = HexFormat.of().parseHex("04000000000000000003aabbcc");

  @Test
  void readsAndWritesTheDocumentedFormat() {
    RemoteKey key = RemoteKey.fromBytes(GOLDEN);
    assertThat(key.address()).isEqualTo(0x7f0000001000L);
    assertThat(key.size()).isEqualTo(5L << 30);
    assertThat(key.isReadOnly()).isTrue();
    assertThat(key.raw()).isEqualTo(RAW);
    assertThat(key.key.region()).isEqualTo(0x0102030405060708L);
    assertThat(key.toBytes()).isEqualTo(GOLDEN);
    assertThat(key).isEqualTo(RemoteKey.fromBytes(GOLDEN)).hasSameHashCodeAs(key.asReadOnly());
  }

  @Test
  void refusesEveryFlippedBitAndEveryOtherLength() {
    for (int bit = 0; bit < GOLDEN.length * 8; bit++) {
      byte[] flipped = GOLDEN.clone();
      flipped[bit / 8] ^= (byte) (1 << bit % 8);
      assertThatIllegalArgumentException().isThrownBy(() -> RemoteKey.fromBytes(flipped));
    }
    for (int length = 0; length < GOLDEN.length + 8; length++) {
      byte[] resized = Arrays.copyOf(GOLDEN, length + (length < GOLDEN.length ? 0 : 1));
      assertThatIllegalArgumentException()
          .isThrownBy(() -> RemoteKey.fromBytes(resized))
          .withMessageContaining("no remote key");
    }
  }

  @Test
  void namesAnotherFormat() {
    assertThatIllegalArgumentException()
        .isThrownBy(
            () ->
                RemoteKey.fromBytes(
                    HexFormat.of()
                        .parseHex(
                            "554a524b010000003900000001000000080706050403020100100000"
                                + "007f0000000000400100000004000000000000000003aabbcc35f1bfac")))
        .withMessageContaining("format version 1, and this library 2");
  }

  @Test
  void checksTheOutlineOfARawKey() {
    assertThat(RemoteKey.ofRaw(4096, 1, RAW).raw()).isEqualTo(RAW);
    for (int length = 0; length < RAW.length; length++) {
      byte[] cut = Arrays.copyOf(RAW, length);
      assertThatIllegalArgumentException().isThrownBy(() -> RemoteKey.ofRaw(4096, 1, cut));
    }
    assertThatIllegalArgumentException().isThrownBy(() -> RemoteKey.ofRaw(0, 1, RAW));
    assertThatIllegalArgumentException().isThrownBy(() -> RemoteKey.ofRaw(1, Long.MAX_VALUE, RAW));
  }
}
