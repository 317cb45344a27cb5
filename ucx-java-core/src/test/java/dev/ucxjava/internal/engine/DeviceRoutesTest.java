package dev.ucxjava.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.Transport;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

/** The protocols are as UCX 1.22 described them on a GPU. */
class DeviceRoutesTest {
  private static final Transport TCP = new Transport("tcp", "lo");
  private static final Transport IPC = new Transport("cuda_ipc", "cuda");
  private static final String FRAGMENTS =
      "rndv_send from cuda/GPU0 length 888885 fragmented copy-in copy-out tcp/lo 11.9 MB/s";

  private static Optional<String> reason(String protocol, Transport... lanes) {
    return DeviceRoutes.fallbackReason(protocol, () -> List.of(lanes), List.of("RNDV_THRESH=inf"));
  }

  @Test
  void cudaIpcIsNoFallback() {
    String put = "rndv_send from cuda/GPU0 length 888885 zero-copy flushed write to remote";
    assertThat(reason(put + " cuda_ipc/cuda 7127.8 MB/s", TCP, IPC)).isEmpty();
  }

  @Test
  void eachFallbackHasItsReason() {
    assertThat(reason(FRAGMENTS, TCP).orElseThrow()).contains("no cuda_ipc lane");
    assertThat(reason(FRAGMENTS, TCP, IPC).orElseThrow()).contains("peer received it into host");
    assertThat(
            reason(FRAGMENTS.replace("cuda/GPU0", "cuda-managed memory"), TCP, IPC).orElseThrow())
        .contains("cannot carry managed");
    assertThat(reason("eager copy-in, finished within the call", TCP, IPC).orElseThrow())
        .contains("eagerly", "RNDV_THRESH=inf");
  }
}
