package dev.ucxjava.cli.repro;

import dev.ucxjava.Wire;
import dev.ucxjava.cli.Addresses;
import dev.ucxjava.cli.Failure;
import dev.ucxjava.cli.repro.ReproPair.Outcome;
import dev.ucxjava.cli.transfer.Summary;
import java.io.IOException;
import java.net.BindException;
import java.net.ServerSocket;
import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "repro",
    description =
        "Look for hangs: run many pairs of processes, in which one sends a message, the other"
            + " receives it, and both close and exit at once.")
public final class ReproCommand implements Callable<Integer> {
  // Below the kernel's ephemeral range, where a socket could take the port between two listeners.
  private static final int FIRST_PORT = 10_000;
  private static final int LAST_PORT = 30_000;
  private static final int PORTS_TO_TRY = 20;

  @Option(
      names = "--iterations",
      paramLabel = "NUMBER",
      description = "How many pairs. Default: ${DEFAULT-VALUE}.")
  private int iterations = 100;

  @Option(
      names = "--rendezvous",
      description = "Force rendezvous, and fail unless it is then seen.")
  private boolean rendezvous;

  @Mixin private ReproOptions options = new ReproOptions();

  @Option(names = "--role", hidden = true)
  private ReproSide.@Nullable Role role;

  @Option(names = "--iteration", hidden = true)
  private int iteration;

  @Override
  public Integer call() throws IOException {
    if (role != null) {
      ReproSide.play(role, iteration, options);
      return 0;
    }
    prepare();
    QuickStart quickStart = QuickStart.create();
    settleProtocol(quickStart);
    return runPairs(quickStart);
  }

  private void prepare() throws IOException {
    if (iterations < 1) {
      throw Failure.wrongUsage("--iterations must be at least 1, but is " + iterations);
    }
    options.common.validate();
    options.common.keepToLoopback();
    // An eager send to the wrong tag would complete, and the pair would fail rather than hang.
    rendezvous |= options.provokeHang;
    if (rendezvous) {
      options.common.ucx().setUnlessChosen("RNDV_THRESH", Long.toString(options.bytes));
    }
    options.port = options.port == 0 ? freePort() : options.port;
  }

  private void settleProtocol(QuickStart quickStart) {
    String protocol = observeProtocol(quickStart);
    if (rendezvous && protocol.equals(ProtocolProbe.EAGER) && options.common.wire() == Wire.PLAIN) {
      // UCX's current protocols go eagerly where no lane suits RNDV_SCHEME; its older ones do not.
      System.err.println("still eager under RNDV_THRESH; trying PROTO_ENABLE=n as well");
      options.common.ucx().setUnlessChosen("PROTO_ENABLE", "n");
      protocol = observeProtocol(quickStart);
    }
    System.out.printf(
        "%s as %s, on port %d, with %s%n%s%s (observed)%n",
        Summary.count(options.bytes, "byte"),
        options.common.describeMessages(),
        options.port,
        options.common.ucx().asMap(),
        ReproSide.PROTOCOL,
        protocol);
    if (rendezvous && protocol.equals(ProtocolProbe.EAGER)) {
      throw Failure.failed("this message goes eagerly under these settings, whatever was tried");
    }
  }

  private String observeProtocol(QuickStart quickStart) {
    try (ReproPair pair = new ReproPair(options, ReproSide.OBSERVATION, quickStart)) {
      Outcome outcome = pair.run();
      if (outcome != Outcome.PASSED) {
        System.err.print(pair.report());
        String message = "the pair that observes the protocol " + describe(outcome);
        throw outcome == Outcome.HUNG
            ? Failure.timedOut(message)
            : pair.wasMisused() ? Failure.wrongUsage(message) : Failure.failed(message);
      }
      return pair.senderSaid(ReproSide.PROTOCOL).orElseThrow();
    }
  }

  private int runPairs(QuickStart quickStart) {
    Map<Outcome, Integer> counts = new EnumMap<>(Outcome.class);
    Set<String> transports = new LinkedHashSet<>();
    Set<String> routes = new LinkedHashSet<>();
    for (int number = 1; number <= iterations; number++) {
      try (ReproPair pair = new ReproPair(options, number, quickStart)) {
        Outcome outcome = pair.run();
        counts.merge(outcome, 1, Integer::sum);
        String line =
            "%d/%d %s, buffer made %s the task"
                .formatted(
                    number, iterations, describe(outcome), describe(options.placement(number)));
        if (outcome == Outcome.PASSED) {
          transports.add(pair.senderSaid(ReproSide.TRANSPORT).orElseThrow());
          pair.senderSaid(ReproSide.ROUTE).ifPresent(routes::add);
          System.err.println(line);
        } else {
          System.out.println(line);
          System.out.print(pair.report());
        }
      }
    }
    transports.forEach(names -> System.out.println(ReproSide.TRANSPORT + names));
    routes.forEach(route -> System.out.println(ReproSide.ROUTE + route));
    System.out.printf(
        "%d of %d passed, %d failed, %d hung%n",
        counts.getOrDefault(Outcome.PASSED, 0),
        iterations,
        counts.getOrDefault(Outcome.FAILED, 0),
        counts.getOrDefault(Outcome.HUNG, 0));
    if (counts.containsKey(Outcome.HUNG)) {
      return Failure.TIMED_OUT;
    }
    return counts.containsKey(Outcome.FAILED) ? Failure.FAILED : 0;
  }

  private static String describe(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT);
  }

  private static int freePort() throws IOException {
    for (int tries = 0; tries < PORTS_TO_TRY; tries++) {
      int port = ThreadLocalRandom.current().nextInt(FIRST_PORT, LAST_PORT);
      try (ServerSocket socket = new ServerSocket()) {
        socket.bind(Addresses.of(Addresses.LOOPBACK, port));
        return port;
      } catch (BindException expected) {
        // Somebody has that one.
      }
    }
    throw Failure.failed("found no free port; give one with --port");
  }
}
