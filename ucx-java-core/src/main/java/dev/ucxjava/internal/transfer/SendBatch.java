package dev.ucxjava.internal.transfer;

import dev.ucxjava.internal.collections.Spares;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.FlowControl;
import dev.ucxjava.internal.connection.Operation;
import dev.ucxjava.internal.connection.Operations;
import dev.ucxjava.internal.connection.Outcome;
import dev.ucxjava.internal.lane.Gathering;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The short sends that a lane gathers into one write. It stands for each of them, and so may be
 * attached to any number of times. They end together, once all have left the process.
 */
final class SendBatch extends Operation {
  private final Spares<SendBatch> spares;
  private final Outcome reporter = _ -> reportAll();
  private @Nullable Outcome[] outcomes = new Outcome[32];
  private long[] tokens = new long[32];
  private int count;

  SendBatch(Operations operations, Spares<SendBatch> spares) {
    super(operations);
    this.spares = spares;
  }

  void start(Connection to, Gathering gathering) {
    begin(to, null);
    to.flow().queue(FlowControl.SEND_OVERHEAD, false);
    posted(gathering.beginBatch(this));
    super.attach(reporter, 0);
  }

  @Override
  @SuppressWarnings("ReferenceEquality")
  public void attach(Outcome outcome, long token) {
    if (count == tokens.length) {
      outcomes = Arrays.copyOf(outcomes, 2 * count);
      tokens = Arrays.copyOf(tokens, 2 * count);
    }
    // Skipping an unchanged reference skips the collector's barrier.
    if (outcomes[count] != outcome) {
      outcomes[count] = outcome;
    }
    tokens[count++] = token;
  }

  /** The bytes go all the same, and a future that has been given up ignores their end. */
  @Override
  public boolean withdraw() {
    return true;
  }

  @Override
  public String describe() {
    return count + " short sends to " + connection();
  }

  @Override
  protected void leave() {
    Objects.requireNonNull(connection()).sendEnded(FlowControl.SEND_OVERHEAD, false);
  }

  @Override
  protected void recycle() {
    count = 0;
    spares.keep(this);
  }

  private void reportAll() {
    for (int i = 0; i < count; i++) {
      Outcome outcome = Objects.requireNonNull(outcomes[i]);
      if (!outcome.isShared()) {
        outcomes[i] = null;
      }
      reportAs(outcome, tokens[i]);
    }
  }
}
