package dev.ucxjava.cuda.gpu;

import static dev.ucxjava.cuda.gpu.Memory.DEVICE;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ucxjava.UcxException;
import dev.ucxjava.cuda.Cuda;
import dev.ucxjava.cuda.gpu.PeerLink.Api;
import dev.ucxjava.testing.ChildProcess.Signal;
import dev.ucxjava.testing.Waits;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@NeedsGpu
class FaultTest {
  @AfterEach
  void allMemoryIsBack() {
    Waits.until("no memory in use", () -> Cuda.device(0).poolUsage().usedBytes() == 0);
  }

  @ParameterizedTest
  @ValueSource(strings = {PeerLink.WITH_IPC, PeerLink.SOCKET})
  @Timeout(120)
  void transfersSurviveOtherThreadsAllocatingAndFreeing(String transports) {
    try (var link = new PeerLink(transports)) {
      link.peer.writeLine("storm");
      Storm.exchange(link.endpoint);
      link.awaitPeer();
      link.assertPeerEndsSilently();
    }
  }

  /** On UCX's TCP, that size travels through pinned memory in one piece. */
  @ParameterizedTest
  @CsvSource(
      delimiter = ' ',
      value = {PeerLink.WITH_IPC + " 256", PeerLink.SOCKET + " 256", PeerLink.TCP + " 32"})
  void killingThePeerInMidTransferFailsTheFutures(String transports, long mebibytes) {
    long size = mebibytes << 20;
    try (var link = new PeerLink(transports)) {
      link.peer.writeLine("flood " + size);
      // Each round waits for both its send and its receive, so the flood ends only if both do.
      var flood = CompletableFuture.runAsync(() -> Storm.flood(link.endpoint, size, () -> {}));
      link.peer.awaitLine("flooding");
      link.peer.signal(Signal.KILL);
      assertThatThrownBy(() -> flood.get(10, TimeUnit.SECONDS))
          .hasCauseInstanceOf(UcxException.class);
      Waits.until("the flood's memory is back", () -> Cuda.device(0).poolUsage().usedBytes() == 0);
    }
    try (var link = new PeerLink(transports)) {
      link.transfer(Api.TAG, DEVICE, DEVICE, 888_884);
    }
  }
}
