package dev.ucxjava.cli.doctor;

import dev.ucxjava.cli.doctor.Diagnosis.Gpus;
import dev.ucxjava.cli.doctor.Diagnosis.Ignored;
import dev.ucxjava.cli.doctor.Diagnosis.Lane;
import dev.ucxjava.cli.doctor.Diagnosis.Setting;
import dev.ucxjava.cli.doctor.Diagnosis.Speed;
import dev.ucxjava.cli.doctor.Diagnosis.Ucx;
import dev.ucxjava.cli.doctor.Diagnosis.Warning;
import dev.ucxjava.cli.selftest.SelfTest;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A diagnosis for people. What needs acting on comes last, where it stays on the screen. */
final class DiagnosisText {
  private final StringBuilder text = new StringBuilder();

  private DiagnosisText() {}

  static String of(Diagnosis diagnosis) {
    DiagnosisText page = new DiagnosisText();
    page.add("Java", diagnosis.java());
    page.add(diagnosis.ucx());
    page.add("verbs", Objects.requireNonNullElse(diagnosis.verbs(), "no library is loaded"));
    page.add(
        "transports",
        diagnosis.transports().stream()
            .map(each -> each.name() + "/" + each.device() + " (" + words(each.type()) + ")")
            .toList());
    page.add(diagnosis.otherHosts());
    page.add(diagnosis.cuda());
    page.add("settings", diagnosis.settings().stream().map(DiagnosisText::describe).toList());
    page.add("read from", diagnosis.files());
    page.add(diagnosis.selfTest());
    diagnosis.ignored().forEach(page::add);
    diagnosis.warnings().forEach(page::add);
    if (diagnosis.warnings().isEmpty()
        && diagnosis.ignored().isEmpty()
        && diagnosis.error() == null) {
      page.add("warnings", "none");
    }
    return page.text.toString();
  }

  private void add(@Nullable Ucx ucx) {
    if (ucx == null) {
      add("UCX", "not loaded");
      return;
    }
    add("UCX", ucx.version() + " (" + words(ucx.source()) + ") at " + ucx.path());
    add("search", ucx.attempts());
  }

  private void add(@Nullable Lane lane) {
    if (lane != null) {
      add(
          "other hosts",
          switch (lane) {
            case RDMA -> "by RDMA where they share the fabric";
            case UCX_TCP -> "by UCX's TCP transport, which opens ports of its own";
            case SOCKET -> "by the connection's socket";
            case NONE -> "out of reach, as the plain wire has no transport to them";
          });
    }
  }

  private void add(Gpus gpus) {
    add("CUDA", gpus.runtime() == null ? "unavailable: " + gpus.unavailable() : gpus.runtime());
    add("GPUs", gpus.devices());
  }

  private void add(@Nullable Speed speed) {
    if (speed != null) {
      add(
          "self-test",
          List.of(
              "passed between two processes, over " + String.join(", ", speed.transports()),
              SelfTest.describeLatency(speed.latencyNanos()),
              SelfTest.describeBandwidth(speed.bytesPerSecond())));
    }
  }

  private void add(Ignored setting) {
    text.append('\n');
    add("IGNORED", List.of(setting.place(), setting.reason()));
  }

  private void add(Warning warning) {
    text.append('\n');
    add(warning.chosen() ? "your choice" : "WARNING", warning.problem());
    add("remedy", warning.remedy());
  }

  private void add(String label, String line) {
    text.append("%-13s%s\n".formatted(label, line));
  }

  private void add(String label, List<String> lines) {
    for (int i = 0; i < lines.size(); i++) {
      add(i == 0 ? label : "", lines.get(i));
    }
  }

  private static String describe(Setting setting) {
    String source = setting.source().equals("CODE") ? "--set" : words(setting.source());
    return "%s=%s (%s; UCX's default is %s)"
        .formatted(setting.key(), setting.value(), source, setting.ucxDefault());
  }

  private static String words(String constant) {
    return constant.toLowerCase(Locale.ROOT).replace('_', ' ');
  }
}
