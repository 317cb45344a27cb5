package dev.ucxjava.internal.engine;

import dev.ucxjava.internal.jfr.Flight;
import dev.ucxjava.internal.log.Log;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;

/** Puts into words what an engine is waiting for, on request and after a long wait. */
final class Report {
  private static final int MOST_LINES = 50;

  private final Engine engine;
  private long nextCheck;

  Report(Engine engine) {
    this.engine = engine;
  }

  String dump() {
    StringBuilder text = new StringBuilder();
    List<Connection> connections = engine.connections.all();
    section(text, "endpoints", connections, Report::describe);
    section(text, "pending operations", pendingOperations(), this::describe);
    section(
        text,
        "messages that arrived and were not taken",
        engine.mailbox.held.toList(),
        this::describe);
    engine.queueRepair.describe().forEach(line -> text.append(line).append('\n'));
    return text.toString();
  }

  /** Logs the dump when an operation has waited long, once for each. */
  void warnOfStalls(long previousTick) {
    if (engine.now < nextCheck) {
      return;
    }
    long threshold = engine.settings.stallWarning().toNanos();
    nextCheck = engine.now + threshold / 4;
    boolean overdue = false;
    boolean suspicious = !engine.mailbox.held.isEmpty();
    for (Operation operation : pendingOperations()) {
      if (operation.since == previousTick) {
        // It may have only just begun: a poller's ticks can be far apart.
        operation.since = engine.now - 1;
      } else if (engine.now - operation.since >= threshold && !operation.warnedAbout) {
        operation.warnedAbout = true;
        overdue = true;
        Flight.stalled(describe(operation), engine.now - operation.since);
        suspicious |=
            !(operation instanceof Receive) || operation.stage() != Operation.Stage.WAITING;
      }
    }
    if (overdue) {
      String text =
          "An operation has waited for over "
              + Failures.format(engine.settings.stallWarning())
              + ":\n"
              + dump();
      // A receive with nothing beside it is how any idle server looks.
      if (suspicious) {
        Log.warn(text);
      } else {
        Log.info(text);
      }
    }
  }

  /** The user's operations, oldest first. */
  List<Operation> pendingOperations() {
    List<Operation> operations = new ArrayList<>(engine.unboundOperations.toList());
    for (Connection connection : engine.connections.all()) {
      operations.addAll(connection.operations.toList());
    }
    operations.removeIf(
        operation ->
            (operation instanceof Send send && send.form == Send.Form.CONTROL)
                || (operation instanceof NativeCall && operation.connection == null));
    operations.sort(Comparator.comparingLong(operation -> operation.since));
    return operations;
  }

  private static String describe(Connection connection) {
    String line =
        connection
            + ": "
            + connection.state.name().toLowerCase(Locale.ROOT)
            + " over "
            + connection.transports;
    if (!connection.flow.backlog.isEmpty()) {
      line +=
          "; "
              + connection.flow.backlog.size()
              + " sends wait for credit, held up by earlier messages that the peer has not taken";
    }
    return line;
  }

  private String describe(Operation operation) {
    String stage =
        operation.stage() == Operation.Stage.IN_FLIGHT
            ? operation instanceof Send ? "waiting for the peer to take it" : "under way"
            : operation instanceof Send ? "waiting for credit" : "waiting for a message";
    if (operation instanceof Access && operation.stage() == Operation.Stage.WAITING) {
      stage = "waiting for the owner or for earlier operations";
    }
    return operation.describe() + ", " + stage + ", " + age(operation.since);
  }

  private String describe(Inbound message) {
    String state =
        message.claimed
            ? "claimed but not fetched"
            : message.form.hasTag() ? "unmatched" : "without a handler";
    Connection sender = message.sender;
    boolean blocking =
        engine.managed
            && sender != null
            && sender.flow.held + sender.flow.owed >= engine.settings.receiveWindow();
    return message.describe(engine)
        + ", "
        + state
        + (blocking ? ", holding up the sender's later messages" : "")
        + ", "
        + age(message.since);
  }

  private String age(long since) {
    return String.format(Locale.ROOT, "for %.1f s", (engine.now - since) / 1e9);
  }

  private static <T> void section(
      StringBuilder text, String title, List<T> items, Function<T, String> line) {
    text.append(title).append(": ").append(items.size()).append('\n');
    items.stream()
        .limit(MOST_LINES)
        .forEach(item -> text.append("  ").append(line.apply(item)).append('\n'));
    if (items.size() > MOST_LINES) {
      text.append("  and ").append(items.size() - MOST_LINES).append(" more\n");
    }
  }
}
