package dev.ucxjava.bench.compare;

import dev.ucxjava.bench.compare.Contender.Family;
import dev.ucxjava.bench.report.Format;
import dev.ucxjava.bench.report.Machine;
import dev.ucxjava.bench.report.ProgressBar;
import dev.ucxjava.bench.run.SizeList;
import dev.ucxjava.cli.Failure;
import dev.ucxjava.cli.transfer.UcxOptions;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code ucx-java bench compare}. */
@Command(
    name = "compare",
    description = "Measure the library beside bare FFM, C, JUCX and sockets, and print the ratios.")
public final class CompareCommand implements Callable<Integer> {
  @Parameters(
      paramLabel = "ROW",
      completionCandidates = RowNames.class,
      description = "Any of ${COMPLETION-CANDIDATES}. Default: all.")
  private List<String> rowNames = new ArrayList<>();

  @Option(names = "--except", split = ",", paramLabel = "ROW", description = "Rows to leave out.")
  private List<String> exceptNames = new ArrayList<>();

  @Option(
      names = "--only",
      split = ",",
      paramLabel = "WHO",
      description = "Any of poller, futures, ffm, c, jucx, sockets. Default: all.")
  private Set<Family> families = EnumSet.allOf(Family.class);

  @Option(
      names = "--size",
      paramLabel = "SIZES",
      converter = SizeList.Converter.class,
      description = "In place of each row's sizes: " + SizeList.SYNTAX)
  private @Nullable SizeList sizes;

  @Option(
      names = "--rounds",
      paramLabel = "N",
      description = "Turns for each contender. Default: 9.")
  private int rounds = 9;

  @Option(
      names = "--round-time",
      paramLabel = "TIME",
      description = "The length of a turn. Default: 30ms.")
  private Duration roundTime = Duration.ofMillis(30);

  @Option(
      names = "--warm-up",
      paramLabel = "TIME",
      description = "The longest wait for a contender's JIT compilers to finish. Default: 15s.")
  private Duration warmUpLimit = Duration.ofSeconds(15);

  @Option(
      names = "--ucx",
      paramLabel = "FOLDER",
      description = "The UCX for all contenders, with lib/ and bin/ucx_perftest.")
  private @Nullable Path prefix;

  @Mixin private UcxOptions settings = new UcxOptions();

  @Option(
      names = "--jvm-option",
      paramLabel = "OPTION",
      description = "For every JVM. May be repeated.")
  private List<String> jvmOptions = new ArrayList<>();

  @Option(
      names = "--timeout",
      paramLabel = "TIME",
      description = "The limit on each wait for a process. Default: 60s.")
  private Duration timeout = Duration.ofSeconds(60);

  @Option(names = "--format", paramLabel = "table|json|csv", description = "Default: table.")
  private Format format = Format.TABLE;

  @Option(
      names = "--output",
      paramLabel = "FOLDER",
      description = "Also write all three formats there, and the plots.")
  private @Nullable Path output;

  @Spec
  @SuppressWarnings("NullAway.Init")
  private CommandSpec spec;

  static final class RowNames implements Iterable<String> {
    @Override
    public Iterator<String> iterator() {
      return Rows.ALL.stream().map(Row::name).iterator();
    }
  }

  @Override
  public Integer call() throws IOException {
    List<Row> rows = new ArrayList<>(rowNames.isEmpty() ? Rows.ALL : named(rowNames));
    rows.removeAll(named(exceptNames));
    if (rounds < 1) {
      throw Failure.wrongUsage("--rounds must be at least 1");
    }
    if (sizes != null && sizes.sizes().contains(0L)) {
      throw Failure.wrongUsage("a socket cannot send 0 bytes, so --size starts at 1");
    }

    // The rivals would open a port on every device.
    settings.setUnlessChosen("NET_DEVICES", "lo");
    if (output != null) {
      Files.createDirectories(output);
    }
    Installation ucx = Installation.load(prefix);

    if (ucx.perftest().isEmpty() && families.remove(Family.C)) {
      spec.commandLine()
          .getErr()
          .println(
              "ucx-java: C is left out, as the UCX in "
                  + ucx.libraries()
                  + " has no ucx_perftest; see --ucx");
    }
    List<String> failures =
        compare(rows, ucx).rows().stream().flatMap(row -> row.failures().stream()).toList();
    if (!failures.isEmpty()) {
      throw Failure.failed(String.join("; ", failures));
    }
    return 0;
  }

  /** Prints and writes each row as it ends, so that a run that is cut short leaves what it has. */
  private Comparison compare(List<Row> rows, Installation ucx) throws IOException {
    PrintWriter out = spec.commandLine().getOut();
    PrintWriter asTheyEnd = format == Format.TABLE ? out : new PrintWriter(Writer.nullWriter());
    var comparison =
        new Comparison(
            Machine.here(ucx.version()),
            settings.asMap(),
            ucx.libraryDefaults(Stage.forRivals(settings.asMap())),
            new ArrayList<>());
    asTheyEnd.append(comparison.heading()).flush();
    for (Row row :
        rows.stream().map(this::narrowed).filter(row -> !row.contenders().isEmpty()).toList()) {
      try (var progress = ProgressBar.onStandardError(spec.commandLine().getErr());
          var contest = new Contest(row, rounds, progress)) {
        comparison.rows().add(contest.run(stage(ucx, row.settings())));
      }
      asTheyEnd.append("\n").append(comparison.rows().getLast().text()).flush();
      if (output != null) {
        write(comparison, output);
      }
    }
    out.append(format == Format.TABLE ? comparison.ratios() : format.render(comparison)).flush();
    return comparison;
  }

  private Stage stage(Installation ucx, Map<String, String> options) {
    return new Stage(
        ucx,
        options,
        ucx.libraryDefaults(Stage.forRivals(options)),
        jvmOptions,
        roundTime,
        warmUpLimit,
        timeout);
  }

  /** The row as the options have it. */
  private Row narrowed(Row row) {
    Map<String, String> merged = new LinkedHashMap<>(settings.asMap());
    merged.putAll(row.settings());
    return new Row(
        row.name(),
        row.title(),
        row.metric(),
        row.pattern(),
        sizes == null ? row.sizes() : sizes.sizes(),
        merged,
        row.contenders().stream()
            .filter(contender -> families.contains(contender.family()))
            .toList(),
        row.ratios());
  }

  private static List<Row> named(List<String> names) {
    return names.stream().map(CompareCommand::named).toList();
  }

  private static Row named(String name) {
    return Rows.ALL.stream()
        .filter(row -> row.name().equals(name))
        .findAny()
        .orElseThrow(
            () ->
                Failure.wrongUsage(
                    "'" + name + "' is no row; there are " + String.join(", ", new RowNames())));
  }

  private static void write(Comparison comparison, Path folder) throws IOException {
    Files.writeString(folder.resolve("results.md"), Format.TABLE.render(comparison));
    Files.writeString(folder.resolve("results.json"), Format.JSON.render(comparison));
    Files.writeString(folder.resolve("results.csv"), Format.CSV.render(comparison));
    for (var plot : comparison.plots().entrySet()) {
      Files.writeString(folder.resolve(plot.getKey()), plot.getValue().svg());
    }
  }
}
