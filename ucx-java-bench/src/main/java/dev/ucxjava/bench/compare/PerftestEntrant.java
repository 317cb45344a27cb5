package dev.ucxjava.bench.compare;

import dev.ucxjava.bench.compare.Contender.Perftest;
import dev.ucxjava.bench.run.Sample;
import dev.ucxjava.cli.Child;
import dev.ucxjava.cli.Durations;
import dev.ucxjava.cli.Failure;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** UCX's own benchmark, started afresh for each round. */
final class PerftestEntrant implements Entrant {
  private static final Duration RETRY_PAUSE = Duration.ofMillis(10);

  // The first run only finds the pace, so it assumes a slow one.
  private static final double SLOW_NANOS_EACH = 50_000;
  private static final double SLOW_NANOS_PER_BYTE = 2;

  private final Perftest contender;
  private final Stage stage;
  private final List<String> options = new ArrayList<>();
  private final int messagesEach;
  private long size;
  private double nanosEach;
  private String transport = "";

  PerftestEntrant(Perftest contender, Stage stage) {
    this.contender = contender;
    this.stage = stage;
    messagesEach = contender.test().endsWith("_lat") ? 2 : 1;
    options.addAll(List.of("-t", contender.test(), "-f"));
    if (contender.tuned()) {
      // Peer-failure detection and wake-up, both of which the library asks for.
      options.addAll(List.of("-e", "-I"));
    }
    String help = outputOf(process(List.of("-h")));
    if (help.contains(" -X ")) {
      options.add("-X");
    }
    if (help.contains(" -y ") && contender.test().startsWith("ucp_am")) {
      // Otherwise its handler would not copy the body, as the other contenders' do.
      options.add("-y");
    }
  }

  @Override
  public void prepare(long size) {
    this.size = size;
    nanosEach = SLOW_NANOS_EACH + SLOW_NANOS_PER_BYTE * size;
    if (nanosEach < stage.roundTime().toNanos()) {
      var _ = round();
    }
  }

  @Override
  public Sample round() {
    long count = stage.countFor(nanosEach);
    String port = String.valueOf(freePort());
    List<String> client = new ArrayList<>(List.of("127.0.0.1", "-p", port, "-s", "" + size));
    client.addAll(List.of("-n", "" + count, "-w", "" + Math.max(1, count / 5)));
    client.addAll(options);
    try (Child server = Child.start(process(List.of("-p", port)))) {
      PerftestOutput result = PerftestOutput.parse(onceListening(server, process(client)));
      // Killed sooner, it could leave shared memory behind.
      var _ = server.awaitExit(stage.timeout());
      transport = result.transport();
      nanosEach = result.nanosPerMessage() * messagesEach;
      return new Sample(result.nanosPerMessage(), 0);
    }
  }

  @Override
  public String transport() {
    return transport;
  }

  /** The server buffers the line that says it is ready, so the client has to try. */
  private String onceListening(Child server, ProcessBuilder client) {
    long deadline = System.nanoTime() + stage.timeout().toNanos();
    while (System.nanoTime() - deadline < 0) {
      if (server.awaitExit(RETRY_PAUSE).isPresent()) {
        throw Failure.failed("ucx_perftest's server has ended: " + server.output().strip());
      }
      String output = outputOf(client);
      if (!output.contains("connect() failed")) {
        return output;
      }
    }
    throw timedOut();
  }

  private String outputOf(ProcessBuilder process) {
    try (Child child = Child.start(process)) {
      var _ = child.awaitExit(stage.timeout()).orElseThrow(this::timedOut);
      return child.output();
    }
  }

  private Failure timedOut() {
    return Failure.timedOut("ucx_perftest did not end within " + Durations.format(stage.timeout()));
  }

  private ProcessBuilder process(List<String> arguments) {
    List<String> command = new ArrayList<>(arguments);
    command.addFirst(stage.ucx().perftest().orElseThrow().toString());
    ProcessBuilder process = new ProcessBuilder(command).redirectErrorStream(true);
    process
        .environment()
        .merge(
            "LD_LIBRARY_PATH",
            stage.ucx().libraries().toString(),
            (others, ours) -> ours + ":" + others);
    return stage.withSettings(process, contender.tuned());
  }

  private static int freePort() {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
