package dev.ucxjava.internal.transfer;

import dev.ucxjava.UcxException;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.Operation;
import dev.ucxjava.internal.connection.OperationGroup;
import dev.ucxjava.internal.connection.Operations;
import dev.ucxjava.internal.memory.Part;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Sends that go out back to back, all or none: only the first can be refused or withdrawn. */
final class SendSeries extends OperationGroup {
  private final Connection to;

  /** The members, until one of them ends. */
  private final List<Operation> untouched = new ArrayList<>();

  private boolean anyEnded;

  private SendSeries(Operations operations, Connection to) {
    super(operations, to);
    this.to = to;
  }

  static Operation start(
      Operations operations,
      Sender sender,
      Connection to,
      SendForm form,
      long firstTag,
      long laterTag,
      List<Part> parts) {
    // A part that is too large is offered first, so that its refusal is that of them all.
    int leader = 0;
    for (int i = 0; i < parts.size(); i++) {
      leader = parts.get(i).size() > to.flow().peerMaxMessageSize() ? i : leader;
    }
    Operation first = sender.part(to, form, firstTag, parts.get(leader), false);
    if (parts.size() == 1 || first.failure() != null) {
      for (int i = 0; i < parts.size(); i++) {
        if (i != leader) {
          operations.release(parts.get(i).memory());
        }
      }
      return first;
    }
    SendSeries series = new SendSeries(operations, to);
    series.follow(first, leader);
    for (int i = 0; i < parts.size(); i++) {
      if (i != leader) {
        series.follow(sender.part(to, form, laterTag, parts.get(i), true), i);
      }
    }
    series.seal();
    return series;
  }

  @Override
  public boolean withdraw() {
    if (!anyEnded
        && untouched.getFirst() instanceof SendOperation first
        && first.isWaiting()
        && !first.isOfStream()) {
      untouched.forEach(Operation::withdraw);
      enter(Stage.WAITING);
    }
    return super.withdraw();
  }

  @Override
  public String describe() {
    return "send of " + untouched.size() + " parts to " + to;
  }

  @Override
  protected @Nullable UcxException memberEnded(Operation member) {
    anyEnded = true;
    UcxException failure = member.failure();
    if (failure != null && to.takesSends()) {
      // The peer would wait for the missing part for ever, or take the next one for it.
      to.lose(failure.status().code(), null);
    }
    return failure;
  }

  private void follow(Operation send, int index) {
    untouched.add(send);
    add(send, index);
  }
}
