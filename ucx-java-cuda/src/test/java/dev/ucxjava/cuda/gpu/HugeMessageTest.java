package dev.ucxjava.cuda.gpu;

import static dev.ucxjava.cuda.gpu.Memory.DEVICE;
import static dev.ucxjava.cuda.gpu.Memory.HOST;

import dev.ucxjava.cuda.gpu.PeerLink.Api;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@NeedsGpu
class HugeMessageTest {
  private static final long SIZE = (2L << 30) + 4097;

  @ParameterizedTest
  @ValueSource(strings = {PeerLink.WITH_IPC, PeerLink.SOCKET})
  @Timeout(240)
  void moreThanTwoGibibytesArriveIntact(String transports) {
    try (var link = new PeerLink(transports)) {
      for (Api api : Api.values()) {
        link.transfer(api, DEVICE, DEVICE, SIZE);
        link.transfer(api, DEVICE, HOST, SIZE);
        link.transfer(api, HOST, DEVICE, SIZE);
      }
      link.assertPeerEndsSilently();
    }
  }
}
