package dev.ucxjava.cli.doctor;

import dev.ucxjava.Component;
import dev.ucxjava.Context;
import dev.ucxjava.Slowdown;
import dev.ucxjava.Transport;
import dev.ucxjava.UcxInstallation;
import dev.ucxjava.Wire;
import dev.ucxjava.cli.Failure;
import dev.ucxjava.cli.doctor.Diagnosis.Device;
import dev.ucxjava.cli.doctor.Diagnosis.Gpus;
import dev.ucxjava.cli.doctor.Diagnosis.Ignored;
import dev.ucxjava.cli.doctor.Diagnosis.Lane;
import dev.ucxjava.cli.doctor.Diagnosis.Setting;
import dev.ucxjava.cli.doctor.Diagnosis.Speed;
import dev.ucxjava.cli.doctor.Diagnosis.Ucx;
import dev.ucxjava.cli.doctor.Diagnosis.Warning;
import dev.ucxjava.cli.selftest.SelfTest;
import dev.ucxjava.cli.transfer.ConnectionOptions;
import dev.ucxjava.internal.loader.UcxLibrary;
import dev.ucxjava.internal.os.ProcFiles;
import dev.ucxjava.internal.ucx.RdmaTransports;
import dev.ucxjava.internal.ucx.UcpConfig;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "doctor",
    description = "Show which UCX is loaded and what it can use, test it, and name what slows it.")
public final class DoctorCommand implements Runnable {
  private static final Duration TIME_PER_MEASUREMENT = Duration.ofMillis(500);

  @Option(names = "--json", description = "Print JSON in place of text.")
  private boolean json;

  @Mixin private ConnectionOptions options = new ConnectionOptions();

  private final List<Slowdown> slowdowns = new ArrayList<>();
  private @Nullable Ucx ucx;
  private List<Device> transports = List.of();
  private List<Setting> settings = List.of();
  private List<String> files = List.of();
  private List<Ignored> ignored = List.of();
  private @Nullable Lane otherHosts;
  private @Nullable Speed speed;

  /** Prints what it found before a failure too, as that is when it is needed most. */
  @Override
  public void run() {
    options.validate();
    // The report names them, and both processes would log them as well.
    System.setProperty("org.slf4j.simpleLogger.log.dev.ucxjava.slowdown", "off");
    System.setProperty("org.slf4j.simpleLogger.log.dev.ucxjava.settings", "off");
    try {
      examine();
      otherHosts = laneToOtherHosts();
      selfTest();
    } catch (RuntimeException e) {
      Failure failure = Failure.of(e);
      print(failure.getMessage());
      throw failure;
    }
    print(null);
  }

  private void examine() {
    ucx = Ucx.of(UcxInstallation.load());
    // First, since a context readies the process for CUDA, and checks the variables.
    try (Context context = options.newContext()) {
      settings = context.configuration().changed().stream().map(Setting::of).toList();
      slowdowns.addAll(context.slowdowns());
    } finally {
      transports =
          Component.discover().stream()
              .flatMap(component -> component.transports().stream())
              .map(Device::of)
              .toList();
      files = UcxLibrary.load().settings().files().stream().map(Path::toString).toList();
      ignored = UcpConfig.ignoredSettings().stream().map(Ignored::of).toList();
    }
  }

  private Lane laneToOtherHosts() {
    boolean hasRdma =
        RdmaTransports.anyIn(
            transports.stream().map(each -> new Transport(each.name(), each.device())).toList());
    if (hasRdma && !hasFound(Slowdown.Kind.RDMA_UNUSED)) {
      return Lane.RDMA;
    }
    if (options.ucx().opensTcp(options.wire())) {
      return Lane.UCX_TCP;
    }
    return options.wire() == Wire.MANAGED ? Lane.SOCKET : Lane.NONE;
  }

  private boolean hasFound(Slowdown.Kind kind) {
    return slowdowns.stream().anyMatch(slowdown -> slowdown.kind() == kind);
  }

  /** In a context of its own, whose narrower choice of devices is not the user's. */
  private void selfTest() {
    options.keepToLoopback();
    try (Context context = options.newContext()) {
      speed = Speed.of(SelfTest.run(context, options, TIME_PER_MEASUREMENT));
      context.slowdowns().stream()
          .filter(
              slowdown ->
                  slowdown.kind() != Slowdown.Kind.RDMA_UNUSED && !hasFound(slowdown.kind()))
          .forEach(slowdowns::add);
    }
  }

  /** Asks the kernel, as any UCX but the bundled one leaves the choice to the dynamic linker. */
  private static @Nullable String loadedVerbsLibrary() {
    return ProcFiles.read(Path.of("/proc/self/maps"))
        .lines()
        .filter(line -> line.contains("/libibverbs.so"))
        .map(line -> line.substring(line.indexOf('/')))
        .findFirst()
        .orElse(null);
  }

  private void print(@Nullable String error) {
    Diagnosis diagnosis =
        new Diagnosis(
            Diagnosis.FORMAT_VERSION,
            Runtime.version()
                + " on "
                + System.getProperty("os.name")
                + " "
                + System.getProperty("os.version")
                + ", "
                + System.getProperty("os.arch"),
            ucx,
            loadedVerbsLibrary(),
            transports,
            otherHosts,
            Gpus.here(),
            settings,
            files,
            ignored,
            speed,
            slowdowns.stream().map(Warning::of).toList(),
            error);
    System.out.print(json ? diagnosis.json() : DiagnosisText.of(diagnosis));
  }
}
