package dev.ucxjava.internal.ucx;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.internal.os.LockLimit;
import java.util.Map;
import org.junit.jupiter.api.Test;

class DefaultsTest {
  private static final long MIB = 1 << 20;

  @Test
  void aLockLimitBoundsTheCacheOrElseRulesRdmaOut() {
    assertThat(Defaults.under(new LockLimit(8 * MIB), "all")).isEqualTo(Map.of("TLS", "^ib"));
    assertThat(Defaults.under(new LockLimit(1024 * MIB), "all"))
        .isEqualTo(Map.of("RCACHE_MAX_SIZE", "268435456"));
    assertThat(Defaults.under(new LockLimit(1024 * MIB), "tcp,cuda")).isEmpty();
    assertThat(Defaults.under(new LockLimit(Long.MAX_VALUE), "all")).isEmpty();
  }
}
