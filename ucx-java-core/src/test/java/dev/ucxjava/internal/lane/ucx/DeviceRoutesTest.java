package dev.ucxjava.internal.lane.ucx;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.Transport;
import dev.ucxjava.internal.memory.MemoryKind;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

/** The protocols are as UCX 1.22 described them on a GPU. */
class DeviceRoutesTest {
  private static final Transport TCP = new Transport("tcp", "lo");
  private static final Transport IPC = new Transport("cuda_ipc", "cuda");
  private static final String FRAGMENTS =
      "rndv_send from cuda/GPU0 length 888885 fragmented copy-in copy-out tcp/lo";
  private static final String AT_ONCE = "eager copy-in, finished within the call";

  private static Optional<String> reason(String protocol, Transport... lanes) {
    return reason(protocol, MemoryKind.CUDA, lanes);
  }

  private static Optional<String> reason(String protocol, MemoryKind kind, Transport... lanes) {
    return DeviceRoutes.fallbackReason(
        protocol, kind, () -> List.of(lanes), List.of("RNDV_THRESH=inf"));
  }

  @Test
  void ucxsEstimateIsLeftOut() {
    assertThat(DeviceRoutes.withoutEstimate(FRAGMENTS + " 11.9 MB/s 71285.58 us"))
        .isEqualTo(FRAGMENTS);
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
    assertThat(reason(AT_ONCE, MemoryKind.CUDA_MANAGED, TCP, IPC).orElseThrow())
        .contains("cannot carry managed");
    assertThat(reason(AT_ONCE, TCP, IPC).orElseThrow()).contains("eagerly", "RNDV_THRESH=inf");
  }
}
