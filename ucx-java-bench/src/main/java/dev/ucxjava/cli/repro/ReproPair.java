package dev.ucxjava.cli.repro;

import dev.ucxjava.cli.Child;
import dev.ucxjava.cli.Failure;
import dev.ucxjava.cli.repro.ReproSide.Role;
import dev.ucxjava.cli.transfer.ReadyLine;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/** One listener and one sender of {@code repro}, as their parent sees them. */
final class ReproPair implements AutoCloseable {
  enum Outcome {
    PASSED,
    FAILED,
    HUNG
  }

  /** For a JVM to start, or to answer: a short --timeout must not count that as a hang. */
  private static final Duration START_TIME = Duration.ofSeconds(30);

  private static final Duration ANSWER_TIME = Duration.ofSeconds(10);
  private static final Duration GLANCE = Duration.ofMillis(100);

  private final Duration timeout;
  private final Child listener;
  private final Child sender;

  /** Starts both JVMs side by side; the sender waits for {@link #run}. */
  ReproPair(ReproOptions options, int iteration, QuickStart quickStart) {
    // The first pair is slower, as it records the classes for the others.
    boolean first = iteration == ReproSide.OBSERVATION;
    this.timeout = first ? options.common.timeout().plus(START_TIME) : options.common.timeout();
    this.listener = start(Role.LISTENER, iteration, options, quickStart);
    this.sender = start(Role.SENDER, iteration, options, quickStart);
  }

  Outcome run() {
    try {
      listener.awaitLine(ReadyLine.PREFIX, timeout.plus(START_TIME));
      sender.awaitLine(ReproSide.SENDER_READY, timeout.plus(START_TIME));
    } catch (Failure notReady) {
      return hasFailed(listener) || hasFailed(sender) ? Outcome.FAILED : hung();
    }
    sender.tell(ReproSide.GO);
    long deadline = System.nanoTime() + timeout.toNanos();
    while (System.nanoTime() - deadline < 0) {
      OptionalInt sent = sender.awaitExit(GLANCE);
      OptionalInt received = listener.awaitExit(GLANCE);
      if (hasFailed(sender) && senderSaid(ReproSide.TRANSPORT).isEmpty()) {
        // It has sent nothing, so the listener is right to wait.
        return Outcome.FAILED;
      }
      if (sent.isPresent() && received.isPresent()) {
        return sent.getAsInt() == 0 && received.getAsInt() == 0 ? Outcome.PASSED : Outcome.FAILED;
      }
    }
    return hung();
  }

  /** The rest of the sender's line with that prefix, once it has ended. */
  Optional<String> senderSaid(String prefix) {
    return sender
        .output()
        .lines()
        .filter(line -> line.startsWith(prefix))
        .map(line -> line.substring(prefix.length()))
        .findFirst();
  }

  boolean wasMisused() {
    return status(listener) == Failure.WRONG_USAGE || status(sender) == Failure.WRONG_USAGE;
  }

  /** The state and the output of both sides. */
  String report() {
    return report("listener", listener) + report("sender", sender);
  }

  @Override
  public void close() {
    try (listener) {
      sender.close();
    }
  }

  /** Both sides are asked before either is killed, as that would end the other's operations. */
  private Outcome hung() {
    List<Child> asked = new ArrayList<>(List.of(listener, sender));
    asked.removeIf(side -> !side.tell(HangReporter.REQUEST));
    for (Child side : asked) {
      try {
        side.awaitLine(HangReporter.END, ANSWER_TIME);
      } catch (Failure expected) {
        // It is frozen or gone; what it did print is in the report.
      }
    }
    return Outcome.HUNG;
  }

  private static String report(String name, Child side) {
    String state = status(side) < 0 ? "still running" : "ended with status " + status(side);
    return "--- " + name + ", " + side + ", " + state + "\n" + side.output().indent(2);
  }

  private static boolean hasFailed(Child side) {
    return status(side) > 0;
  }

  private static int status(Child side) {
    return side.awaitExit(Duration.ZERO).orElse(-1);
  }

  private static Child start(
      Role role, int iteration, ReproOptions options, QuickStart quickStart) {
    List<String> arguments =
        new ArrayList<>(List.of("repro", "--role=" + role, "--iteration=" + iteration));
    arguments.addAll(options.arguments());
    return Child.start(
        Child.self(quickStart.jvmOptions(role.name()), arguments).redirectErrorStream(true));
  }
}
