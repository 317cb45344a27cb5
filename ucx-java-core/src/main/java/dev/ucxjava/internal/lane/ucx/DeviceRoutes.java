package dev.ucxjava.internal.lane.ucx;

import dev.ucxjava.DeviceRoute;
import dev.ucxjava.Transport;
import dev.ucxjava.internal.lane.Transfer;
import dev.ucxjava.internal.lane.framed.DeviceCopier;
import dev.ucxjava.internal.log.Log;
import dev.ucxjava.internal.memory.MemoryKind;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.ucx.UcpWorker;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Finds out how a lane's large sends from device memory went. Its transports cannot tell, as UCX
 * picks a protocol for each message; a finished request can.
 */
final class DeviceRoutes {
  /** Below this, staging is as quick as a direct copy, and UCX is right to choose it. */
  private static final long LARGE = 256 << 10;

  private static final Pattern ESTIMATE = Pattern.compile(" \\S+ MB/s \\S+ us$");
  private static final String AT_ONCE = "eager copy-in, finished within the call";
  private static final Optional<String> NO_LANE = Optional.of(DeviceCopier.NO_LANE);

  /** Asking takes microseconds, so a run of equal messages is sampled. */
  private static final long SAMPLING_NANOS = TimeUnit.MILLISECONDS.toNanos(25);

  private final UcpWorker worker;
  private final Devices devices;
  private final UcxLane lane;
  private @Nullable DeviceRoute latest;
  private long sampledAt;
  private boolean fallbackLogged;

  DeviceRoutes(UcpWorker worker, Devices devices, UcxLane lane) {
    this.worker = worker;
    this.devices = devices;
    this.lane = lane;
  }

  Optional<DeviceRoute> latest() {
    return Optional.ofNullable(latest);
  }

  /** Looks at a send that has succeeded. Its request is 0 if it never needed one. */
  void sent(Transfer send, long request, boolean staged) {
    long size = send.size();
    MemoryOwner memory = send.memory();
    if (size < LARGE || memory == null || !lane.isUsable() || isSampled(size)) {
      return;
    }
    String protocol = request == 0 ? AT_ONCE : withoutEstimate(worker.describeRequest(request));
    if (protocol.startsWith("send length")) {
      return; // UCX's older protocols, the default before 1.16, do not tell.
    }
    DeviceRoute route =
        staged
            ? new DeviceRoute(size, "one copy to pinned memory, then " + protocol, NO_LANE)
            : new DeviceRoute(
                size,
                protocol,
                fallbackReason(
                    protocol, memory.kind(), lane::transports, devices.protocolSettings()));
    latest = route;
    sampledAt = System.nanoTime();
    if (route.fallbackReason().isPresent() && !fallbackLogged) {
      fallbackLogged = true;
      Log.info("To " + lane + ", " + route + ". This is logged once; see Endpoint.deviceRoute().");
    }
  }

  private boolean isSampled(long size) {
    return latest != null
        && latest.size() == size
        && System.nanoTime() - sampledAt < SAMPLING_NANOS;
  }

  /** UCX appends its model's speed, which looks measured and can be off a hundredfold. */
  static String withoutEstimate(String protocol) {
    return ESTIMATE.matcher(protocol).replaceFirst("");
  }

  static Optional<String> fallbackReason(
      String protocol, MemoryKind kind, Supplier<List<Transport>> lanes, List<String> settings) {
    if (protocol.contains("cuda_ipc") || isRdma(protocol)) {
      return Optional.empty();
    }
    // UCX counts stream-ordered memory as managed, but says nothing of a send that it ends at once.
    if (kind == MemoryKind.CUDA_MANAGED || protocol.contains("cuda-managed")) {
      return Optional.of(
          "cuda_ipc cannot carry managed or stream-ordered (cudaMallocAsync) memory");
    }
    if (lanes.get().stream().noneMatch(lane -> lane.name().equals("cuda_ipc"))) {
      return NO_LANE;
    }
    String inForce = settings.isEmpty() ? "" : "; this side has " + String.join(", ", settings);
    if (protocol.contains("eager") || protocol.contains("multi-frag")) {
      return Optional.of("it went eagerly, and cuda_ipc needs a rendezvous" + inForce);
    }
    return Optional.of(
        "the peer received it into host or managed memory, cannot map this GPU's memory, or"
            + " has a rendezvous scheme that rules cuda_ipc out"
            + inForce);
  }

  private static boolean isRdma(String protocol) {
    return protocol.contains("zero-copy")
        && protocol.contains("remote")
        && !protocol.contains("tcp/")
        && !protocol.contains("cuda_copy");
  }
}
