package dev.ucxjava.internal.engine;

import dev.ucxjava.Traffic;
import dev.ucxjava.WorkerStats;
import dev.ucxjava.internal.connection.Clock;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.Connections;
import dev.ucxjava.internal.connection.Failures;
import dev.ucxjava.internal.connection.Operation;
import dev.ucxjava.internal.jfr.Flight;
import dev.ucxjava.internal.lane.Network;
import dev.ucxjava.internal.log.Log;
import dev.ucxjava.internal.transfer.InboundMessage;
import dev.ucxjava.internal.transfer.Transfers;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;

/** Puts into words and numbers what an engine is waiting for, on request and after a long wait. */
final class Report {
  private static final int MOST_LINES = 50;

  private final Transfers transfers;
  private final Connections connections;
  private final Network network;
  private final Clock clock;
  private final Duration stallWarning;
  private long nextCheck;

  Report(Parts parts, Network network, Duration stallWarning) {
    this.transfers = parts.transfers();
    this.connections = parts.connections();
    this.network = network;
    this.clock = transfers.operations().clock();
    this.stallWarning = stallWarning;
  }

  String dump() {
    StringBuilder text = new StringBuilder();
    section(text, "endpoints", connections.all(), Report::describe);
    section(text, "pending operations", pendingOperations(), this::describe);
    section(
        text,
        "messages that arrived and were not taken",
        transfers.mailbox().held(),
        this::describe);
    long lost = transfers.payloads().pool().resultsLost();
    if (lost > 0) {
      text.append("pooled results of this context that were lost unread: ")
          .append(lost)
          .append('\n');
    }
    return text.toString();
  }

  WorkerStats stats() {
    Traffic sent = connections.sent();
    Traffic arrived = transfers.mailbox().arrived();
    return new WorkerStats(
        connections.size(),
        pendingOperations().size(),
        network.transfersInFlight(),
        transfers.mailbox().size(),
        new Traffic(
            sent.messagesSent(),
            sent.bytesSent(),
            arrived.messagesReceived(),
            arrived.bytesReceived()),
        transfers.payloads().bytesCopied(),
        transfers.payloads().pool().bytesInUse());
  }

  /** Logs the dump when an operation has waited long, once for each. */
  void warnOfStalls(long previousTick) {
    if (!clock.hasPassed(nextCheck)) {
      return;
    }
    long threshold = stallWarning.toNanos();
    nextCheck = clock.now() + threshold / 4;
    boolean overdue = false;
    boolean suspicious = transfers.mailbox().size() > 0;
    for (Operation operation : pendingOperations()) {
      if (operation.becomesStalled(threshold, previousTick)) {
        overdue = true;
        Flight.stalled(describe(operation), clock.now() - operation.since());
        suspicious |= !operation.awaitsMessage();
      }
    }
    if (overdue) {
      String text =
          "An operation has waited for over " + Failures.format(stallWarning) + ":\n" + dump();
      // A receive with nothing beside it is how any idle server looks.
      if (suspicious) {
        Log.warn(text);
      } else {
        Log.info(text);
      }
    }
  }

  /** The user's operations, oldest first. */
  private List<Operation> pendingOperations() {
    List<Operation> pending = transfers.operations().pendingOn(null).toList();
    for (Connection connection : connections.all()) {
      pending.addAll(transfers.operations().pendingOn(connection).toList());
    }
    pending.removeIf(operation -> !operation.isListed());
    pending.sort(Comparator.comparingLong(Operation::since));
    return pending;
  }

  private static String describe(Connection connection) {
    String state = connection.state().name().toLowerCase(Locale.ROOT).replace('_', ' ');
    String line = connection + ": " + state + " over " + connection.transports();
    int waiting = connection.flow().backlog().size();
    return waiting == 0
        ? line
        : line
            + "; "
            + waiting
            + " sends wait for credit, held up by earlier messages that the peer has not taken";
  }

  private String describe(Operation operation) {
    return operation.describe() + ", " + operation.describeWait() + ", " + age(operation.since());
  }

  private String describe(InboundMessage message) {
    Connection sender = message.sender();
    boolean blocking = sender != null && sender.flow().envelopes().isPeerBlocked();
    return message.describe(transfers.dialect())
        + ", "
        + message.describeWait()
        + (blocking ? ", holding up the sender's later messages" : "")
        + ", "
        + age(message.since());
  }

  private String age(long since) {
    return String.format(Locale.ROOT, "for %.1f s", (clock.now() - since) / 1e9);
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
