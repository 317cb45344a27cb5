package dev.ucxjava.internal.engine;

import dev.ucxjava.UcxException;
import dev.ucxjava.internal.engine.Send.Form;
import dev.ucxjava.internal.memory.Part;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Sends that go out back to back, all or none: only the first can be refused or withdrawn. */
final class SendSeries extends Composite {
  private final Connection to;

  /** The members, until one of them ends. */
  private final List<Send> untouched = new ArrayList<>();

  private boolean anyEnded;

  private SendSeries(Engine engine, Connection to) {
    super(engine, to);
    this.to = to;
  }

  /** Sends the first part with one tag and the rest with another, and takes over their memory. */
  static Operation start(
      Engine engine, Connection to, Form form, long firstTag, long laterTag, List<Part> parts) {
    // A part that is too large is offered first, so that its refusal is that of them all.
    int leader = 0;
    for (int i = 0; i < parts.size(); i++) {
      leader = parts.get(i).size() > to.peerMaxMessageSize ? i : leader;
    }
    Send first = engine.sender.part(to, form, firstTag, parts.get(leader), false);
    if (parts.size() == 1 || first.failure() != null) {
      for (int i = 0; i < parts.size(); i++) {
        if (i != leader) {
          parts.get(i).memory().release(engine.host);
        }
      }
      return first;
    }
    SendSeries series = new SendSeries(engine, to);
    series.follow(first, leader);
    for (int i = 0; i < parts.size(); i++) {
      if (i != leader) {
        series.follow(engine.sender.part(to, form, laterTag, parts.get(i), true), i);
      }
    }
    series.seal();
    return series;
  }

  @Override
  public boolean withdraw() {
    if (!anyEnded && untouched.getFirst().stage() == Stage.WAITING) {
      untouched.forEach(Send::withdraw);
      enter(Stage.WAITING);
    }
    return super.withdraw();
  }

  @Override
  @Nullable UcxException memberEnded(Operation member) {
    anyEnded = true;
    UcxException failure = member.failure();
    if (failure != null && to.takesSends()) {
      // The peer would wait for the missing part for ever, or take the next one for it.
      engine.connections.markLost(to, failure.status().code());
    }
    return failure;
  }

  @Override
  String describe() {
    return "send of " + untouched.size() + " parts to " + to;
  }

  private void follow(Send send, int index) {
    untouched.add(send);
    add(send, index);
  }
}
