package dev.ucxjava.cuda.gpu;

import dev.ucxjava.cuda.gpu.PeerLink.Api;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@NeedsGpu
class TransferTest {
  private static final long[] SIZES = {0, 1, 8, 8193, 65_536, 888_884, (16 << 20) + 1};

  @ParameterizedTest
  @ValueSource(
      strings = {
        PeerLink.WITH_IPC,
        PeerLink.WITHOUT_IPC,
        PeerLink.SOCKET,
        PeerLink.TCP,
        PeerLink.TCP_WITH_IPC,
        PeerLink.EVERY_TRANSPORT
      })
  @Timeout(120)
  void everyKindOfMemoryReachesEveryOther(String transports) {
    try (var link = new PeerLink(transports)) {
      // HOST comes first: the peer then receives from a device before it has started CUDA.
      for (Memory to : Memory.values()) {
        for (Memory from : Memory.values()) {
          for (Api api : Api.values()) {
            for (long size : SIZES) {
              link.transfer(api, from, to, size);
            }
          }
        }
      }
      link.assertPeerEndsSilently();
    }
  }
}
