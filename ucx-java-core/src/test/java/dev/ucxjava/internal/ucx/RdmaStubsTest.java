package dev.ucxjava.internal.ucx;

import static org.assertj.core.api.Assertions.assertThatNoException;

import dev.ucxjava.internal.loader.UcxLibrary;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The callbacks that only a host with RDMA would otherwise link. */
class RdmaStubsTest {
  @ParameterizedTest
  @ValueSource(strings = {"quirks.ListenerSides$Rejecter", "BouncedBuffer$Datatype"})
  void linkAndBearTheirFirstCalls(String holder) {
    UcxLibrary.load();

    assertThatNoException()
        .isThrownBy(() -> Class.forName(getClass().getPackageName() + "." + holder));
  }
}
