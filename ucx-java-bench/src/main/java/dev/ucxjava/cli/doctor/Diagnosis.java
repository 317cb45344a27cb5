package dev.ucxjava.cli.doctor;

import com.google.gson.GsonBuilder;
import dev.ucxjava.Configuration;
import dev.ucxjava.Slowdown;
import dev.ucxjava.TransportInfo;
import dev.ucxjava.UcxInstallation;
import dev.ucxjava.cli.selftest.SelfTest;
import dev.ucxjava.cuda.Cuda;
import dev.ucxjava.cuda.CudaDevice;
import dev.ucxjava.cuda.CudaException;
import dev.ucxjava.internal.loader.IgnoredSetting;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What the doctor found. The names here are those of its JSON, apart from the library's types so
 * that those can change; a change other than an addition needs a new {@link #FORMAT_VERSION}.
 */
record Diagnosis(
    int formatVersion,
    String java,
    @Nullable Ucx ucx,
    @Nullable String verbs,
    List<Device> transports,
    @Nullable Lane otherHosts,
    Gpus cuda,
    List<Setting> settings,
    List<String> files,
    List<Ignored> ignored,
    @Nullable Speed selfTest,
    List<Warning> warnings,
    @Nullable String error) {
  static final int FORMAT_VERSION = 1;

  /** What would carry the data to another host that is set up as this one is. */
  enum Lane {
    RDMA,
    UCX_TCP,
    SOCKET,
    NONE
  }

  record Ucx(String version, String path, String source, List<String> attempts) {
    static Ucx of(UcxInstallation ucx) {
      return new Ucx(
          ucx.version().toString(), ucx.path().toString(), ucx.source().name(), ucx.attempts());
    }
  }

  record Device(String name, String device, String type) {
    static Device of(TransportInfo info) {
      return new Device(
          info.transport().name(), info.transport().device(), info.deviceType().name());
    }
  }

  record Gpus(@Nullable String runtime, List<String> devices, @Nullable String unavailable) {
    static Gpus here() {
      if (!Cuda.isAvailable()) {
        return new Gpus(null, List.of(), Cuda.unavailableReason().orElseThrow());
      }
      List<String> names = IntStream.range(0, Cuda.deviceCount()).mapToObj(Gpus::name).toList();
      return new Gpus(Cuda.runtimeVersion(), names, null);
    }

    private static String name(int ordinal) {
      try {
        CudaDevice device = Cuda.device(ordinal);
        return device.name() + ", " + (device.totalMemory() >> 20) + " MiB";
      } catch (CudaException e) {
        return "unusable: " + e.getMessage();
      }
    }
  }

  record Setting(String key, String value, String ucxDefault, String source) {
    static Setting of(Configuration.Option option) {
      return new Setting(option.key(), option.value(), option.ucxDefault(), option.source().name());
    }
  }

  record Ignored(String place, String reason) {
    static Ignored of(IgnoredSetting setting) {
      return new Ignored(setting.place(), setting.reason());
    }
  }

  record Speed(List<String> transports, double latencyNanos, double bytesPerSecond) {
    static Speed of(SelfTest.Result result) {
      return new Speed(
          result.transports().stream().map(Object::toString).toList(),
          result.latencyNanos(),
          result.bytesPerSecond());
    }
  }

  record Warning(String kind, String problem, String remedy, boolean chosen) {
    static Warning of(Slowdown slowdown) {
      return new Warning(
          slowdown.kind().name(), slowdown.problem(), slowdown.remedy(), slowdown.chosen());
    }
  }

  String json() {
    return new GsonBuilder()
            .setPrettyPrinting()
            .serializeNulls()
            .disableHtmlEscaping()
            .create()
            .toJson(this)
        + "\n";
  }
}
