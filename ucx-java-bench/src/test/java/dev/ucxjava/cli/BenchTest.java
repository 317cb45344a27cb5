package dev.ucxjava.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.ucxjava.testing.ChildProcess;
import dev.ucxjava.testing.Prerequisites;
import dev.ucxjava.testing.UcxPrefix;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine.Model.CommandSpec;

/** The three benchmark commands, with counts too small to mean anything. */
@Timeout(120)
class BenchTest {
  private static final String SERVER = "bench --server-only --port 0";
  private static final String BRIEFLY = " --iterations 3 --warm-up 1";
  private static final String ONE_ROUND = " --rounds 1 --round-time 1ms --warm-up 1ms";

  @Test
  void reportsEachSizeAsJson() {
    JsonObject report =
        json(
            Cli.run(
                "bench --size 0,64k --progress poller --format json --iterations 3 --warm-up 0"));
    assertThat(report.get("format_version").getAsInt()).isEqualTo(1);
    assertThat(report.getAsJsonObject("options").get("progress").getAsString()).isEqualTo("poller");
    assertThat(column(report, "results", "size")).containsExactly("0", "65536");
    JsonObject large = report.getAsJsonArray("results").get(1).getAsJsonObject();
    assertThat(large.get("transport").getAsString()).contains("/memory");
    assertThat(large.get("p50_us").getAsDouble())
        .isPositive()
        .isLessThanOrEqualTo(large.get("p999_us").getAsDouble());
    assertThat(large.get("bytes_per_second").getAsDouble())
        .isEqualTo(65536 * large.get("messages_per_second").getAsDouble());
  }

  @ParameterizedTest
  @CsvSource({"self, socket/tcp", "tcp, tcp/lo"})
  void aClientMeasuresAgainstAServerThatWasStartedApart(
      String transports, String lane, @TempDir Path folder) throws IOException {
    String both =
        " --set TLS="
            + transports
            + " --secret-file "
            + Files.writeString(folder.resolve("secret"), "shared");
    try (ChildProcess server = Cli.start(SERVER + both)) {
      String csv =
          Cli.run(clientOf(server) + both + " --size 8 --api request --format csv" + BRIEFLY);
      assertThat(csv.lines()).hasSize(2);
      assertThat(csv)
          .startsWith("size,transport,iterations,mean_us,")
          .contains("\n8," + lane + ",3,");
      server.awaitSuccess(Cli.LIMIT);
    }
  }

  @Test
  void takesTheFlagsOfUcxxsSendRecv() {
    String flags =
        "bench --n-bytes 10Mb --n-iter 7 --n-warmup-iter 5 --n-buffers 3 --server-address 127.0.0.2"
            + " --server-dev 1 --client-dev 2 --reuse-alloc";
    CommandSpec bench = Main.commandLine().parseArgs(flags.split(" ")).subcommand().commandSpec();

    assertThat(
            List.of(
                "size",
                "iterations",
                "warm-up",
                "buffers",
                "host",
                "server-device",
                "device",
                "allocation"))
        .map(name -> String.valueOf(bench.findOption("--" + name).<Object>getValue()))
        .containsExactly(
            "SizeList[sizes=[10485760]]", "7", "5", "3", "127.0.0.2", "1", "2", "REUSED");
  }

  @Test
  void aServerWithASecretPlaysWithNobodyElse(@TempDir Path folder) throws IOException {
    Path secret = Files.writeString(folder.resolve("secret"), "shared");
    try (ChildProcess server = Cli.start(SERVER + " --secret-file " + secret)) {
      assertThat(Cli.fail(clientOf(server), Failure.FAILED)).contains("demands a secret");
    }
  }

  @Test
  void aServerKeepsItsMemoryShutUnlessTold() {
    try (ChildProcess server = Cli.start(SERVER)) {
      assertThat(Cli.fail(clientOf(server) + " --api put", Failure.FAILED))
          .contains("it too needs --api get or put");
    }
  }

  @Test
  void comparesWithEveryRival(@TempDir Path folder) throws IOException {
    Prerequisites.require(
        Files.isExecutable(UcxPrefix.path().resolve("bin/ucx_perftest")), "ucx_perftest");
    String table =
        Cli.run(
            "bench compare latency --size 8,1k,256k --ucx "
                + UcxPrefix.path()
                + " --output "
                + folder
                + ONE_ROUND);
    assertThat(table).contains("Poller / bare FFM", "JUCX / futures").doesNotContain("Target");
    assertThat(folder.resolve("results.md")).hasContent(table);
    JsonObject row =
        json(Files.readString(folder.resolve("results.json")))
            .getAsJsonArray("rows")
            .get(0)
            .getAsJsonObject();
    assertThat(column(row, "figures", "contender"))
        .contains("Poller", "futures", "bare FFM", "C", "C, our settings", "JUCX");
    assertThat(column(row, "figures", "median"))
        .map(Double::valueOf)
        .allMatch(median -> median > 0);
    assertThat(column(row, "ratios", "measure")).contains("futures / bare FFM");
    assertThat(row.getAsJsonArray("targets")).isEmpty();
    assertThat(Files.readAllLines(folder.resolve("results.csv")))
        .hasSize(1 + row.getAsJsonArray("figures").size());
    assertThat(folder.resolve("latency-latency.svg")).content().contains("JUCX");
    assertThat(folder.resolve("latency-bandwidth.svg")).content().contains("GiB/s");
  }

  @Test
  void measuresOnlyWhatIsAskedFor() {
    String csv =
        Cli.run(
            "bench compare start-up request idle --except idle --only futures,jucx --format csv"
                + ONE_ROUND);
    assertThat(csv.lines().map(line -> line.split(",")[2]))
        .containsExactly("contender", "new JVM", "request", "JUCX");
  }

  @Test
  void theSocketLaneIsMeasuredBesideUcxsTcp() {
    String json = Cli.run("bench compare tcp-latency --only futures --format json" + ONE_ROUND);

    JsonObject row = json(json).getAsJsonArray("rows").get(0).getAsJsonObject();
    assertThat(column(row, "figures", "contender"))
        .containsExactly("futures", "futures, socket lane");
    assertThat(column(row, "figures", "transport")).containsExactly("tcp/lo", "socket/tcp");
  }

  @Test
  void handsOverAndTouches() {
    JsonObject options =
        json(Cli.run("bench --size 65541 --allocation handOver --touch --format json" + BRIEFLY))
            .getAsJsonObject("options");
    assertThat(Stream.of("allocation", "touch", "window", "posted"))
        .map(name -> options.get(name).getAsString())
        .containsExactly("handover", "true", "1", "1");
  }

  @Test
  void watchesIdleWorkersOnEachLane() {
    String json =
        Cli.run("bench compare idle-cpu --format json --rounds 1 --round-time 10ms --warm-up 1ms");

    JsonObject row = json(json).getAsJsonArray("rows").get(0).getAsJsonObject();
    List<String> lanes = column(row, "figures", "transport");
    assertThat(lanes).hasSize(3).endsWith("tcp/lo", "socket/tcp");
    assertThat(lanes.getFirst()).contains("/memory");
    // Even an idle JVM has timers.
    assertThat(column(row, "figures", "median")).map(Double::valueOf).allMatch(share -> share > 0);
  }

  @Test
  void jmhReportsTimeAndAllocation() {
    String output =
        Cli.prepare("bench jmh -p operation=TAG -p size=8 -wi 0 -i 1 -r 20ms")
            .property("jmh.ignoreLock", "true")
            .run();
    assertThat(output).contains("/memory", "us/op", "gc.alloc.rate.norm");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          bench --server-only --client-only     | exclude each other
          bench --port 1                        | need --server-only or --client-only
          bench --client-only --port 70000      | out of range
          bench --iterations 0                  | at least 1
          bench --reuse-alloc --allocation heap | contradicts
          bench --window 0                      | must be positive
          bench --progress poller --api stream  | tag or am only
          bench --api am --buffers 2            | need futures and --api tag
          bench --posted 0                      | must be positive
          bench --touch --window 2              | the window is 1
          bench --touch --api am                | --touch needs --api tag
          bench --api am --allocation handOver  | need futures and --api tag
          bench compare --except speed          | is no row
          bench --set TLZ=tcp                   | TLZ
          bench compare speed                   | is no row; there are latency
          bench compare --rounds 0              | at least 1
          bench compare --size 0                | starts at 1
          bench compare --ucx /nonexistent      | holds no lib/libucp.so.0
          bench jmh -i many                     | JMH
          """)
  void wrongUsageIsNamed(String arguments, String cause) {
    StringWriter errors = new StringWriter();
    int status = Main.commandLine().setErr(new PrintWriter(errors)).execute(arguments.split(" "));
    assertThat(errors.toString()).contains(cause);
    assertThat(status).isEqualTo(Failure.WRONG_USAGE);
  }

  private static String clientOf(ChildProcess server) {
    return "bench --client-only --port " + Addresses.parse(Cli.addressOf(server)).getPort();
  }

  private static JsonObject json(String text) {
    return JsonParser.parseString(text).getAsJsonObject();
  }

  private static List<String> column(JsonObject parent, String array, String field) {
    return parent.getAsJsonArray(array).asList().stream()
        .map(JsonElement::getAsJsonObject)
        .map(element -> element.get(field).getAsString())
        .toList();
  }
}
