package dev.ucxjava.internal.ucx;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.Transport;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RdmaTransportsTest {
  @ParameterizedTest
  @CsvSource({
    "tcp, false",
    "sysv cma, false",
    "tcp cuda_ipc, false",
    "sysv rc_mlx5, true",
    "ud_verbs, true",
    "srd, true"
  })
  void oneLaneOnAnAdapterIsEnough(String lanes, boolean rdma) {
    assertThat(RdmaTransports.anyIn(named(lanes))).isEqualTo(rdma);
  }

  @ParameterizedTest
  @CsvSource({
    "dc_mlx5 rc_mlx5 tcp, dc_mlx5, true",
    "dc_mlx5 rc_mlx5 tcp, rc_mlx5, true",
    "srd ud_verbs tcp, srd, true",
    "dc_mlx5 rc_mlx5 tcp, tcp, false",
    "rc_verbs ud_verbs tcp, rc_verbs, false",
    "rc_verbs ud_verbs tcp, ud_verbs, false"
  })
  void aCutOffPeerCanWriteWhereverItCouldHaveChosenAConnectionlessTransport(
      String offered, String lanes, boolean canWrite) {
    assertThat(new RdmaTransports(named(offered)).letsWritesOutlive(named(lanes)))
        .isEqualTo(canWrite);
  }

  private static List<Transport> named(String names) {
    return Stream.of(names.split(" ")).map(name -> new Transport(name, "device")).toList();
  }
}
