package dev.ucxjava.cuda.gpu;

import static dev.ucxjava.cuda.gpu.Memory.DEVICE;
import static dev.ucxjava.cuda.gpu.Memory.HOST;
import static dev.ucxjava.cuda.gpu.Memory.MANAGED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.DeviceRoute;
import dev.ucxjava.Wire;
import dev.ucxjava.cuda.gpu.PeerLink.Api;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@NeedsGpu
class RouteTest {
  private long size = 888_884;

  @ParameterizedTest
  @ValueSource(strings = {"auto", "get_zcopy", "put_zcopy"})
  void deviceToDeviceGoesByCudaIpcUnderEveryScheme(String scheme) {
    try (var link = new PeerLink(PeerLink.WITH_IPC, "RNDV_SCHEME=" + scheme)) {
      assertThat(link.endpoint.deviceRoute()).isEmpty();
      for (Api api : Api.values()) {
        DeviceRoute route = route(link, api, DEVICE, DEVICE);
        assertThat(route.protocol()).contains("cuda_ipc");
        assertThat(route.fallbackReason()).as(route.protocol()).isEmpty();
      }
    }
  }

  /** This side sends before the connection has all its lanes. */
  @Test
  void thePlainWireUsesCudaIpcToo() {
    try (var link = new PeerLink(Wire.PLAIN, PeerLink.TCP_WITH_IPC)) {
      link.transfer(Api.TAG, DEVICE, DEVICE, size);
      assertThat(route(link, Api.TAG, DEVICE, DEVICE).protocol()).contains("cuda_ipc");
    }
  }

  @Test
  void aFallbackNamesTheMemoryThatCausedIt() {
    try (var link = new PeerLink(PeerLink.WITH_IPC)) {
      assertFellBack(route(link, Api.TAG, DEVICE, HOST), "peer received it into");
      assertFellBack(route(link, Api.TAG, MANAGED, DEVICE), "managed");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {PeerLink.WITHOUT_IPC, PeerLink.SOCKET, PeerLink.TCP})
  void aFallbackNamesTheMissingTransport(String transports) {
    try (var link = new PeerLink(transports)) {
      assertFellBack(route(link, Api.TAG, DEVICE, DEVICE), "no cuda_ipc lane");
    }
  }

  @Test
  void aFallbackNamesTheSettingThatCausedIt() {
    try (var link = new PeerLink(Wire.PLAIN, PeerLink.TCP_WITH_IPC, "RNDV_THRESH=inf")) {
      assertFellBack(route(link, Api.TAG, DEVICE, DEVICE), "RNDV_THRESH=inf");
    }
  }

  private DeviceRoute route(PeerLink link, Api api, Memory from, Memory to) {
    link.transfer(api, from, to, ++size);
    DeviceRoute route = link.endpoint.deviceRoute().orElseThrow();
    System.out.println(from + " to " + to + ": " + route);
    assertThat(route.size()).isEqualTo(size);
    return route;
  }

  private static void assertFellBack(DeviceRoute route, String reason) {
    assertThat(route.fallbackReason().orElse("none")).as(route.protocol()).contains(reason);
  }
}
