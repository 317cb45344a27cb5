package dev.ucxjava.internal.simulation;

import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.lane.Arrivals;
import dev.ucxjava.internal.lane.Lane;
import dev.ucxjava.internal.lane.ManagedNetwork;
import dev.ucxjava.internal.lane.Transfer;
import dev.ucxjava.internal.os.NativeMemory;
import dev.ucxjava.internal.transfer.WireFormat;

/** Tells the model whether the retraction of a send has come in time, which no user can know. */
record Retractions(ManagedNetwork.Sink engine) implements ManagedNetwork.Sink {
  @Override
  public boolean deliverAtOnce(Lane.User from, long tag, long address, long size) {
    return engine.deliverAtOnce(from, tag, address, size);
  }

  @Override
  public void tagArrived(
      Lane.User from, long tag, long size, long handle, Arrivals.Standing standing) {
    engine.tagArrived(from, tag, size, handle, standing);
  }

  @Override
  public void messageArrived(
      Lane.User from,
      long header,
      int headerSize,
      Arrivals.Standing standing,
      long handle,
      long size) {
    Connection sender = (Connection) from;
    int held = sender.flow().heldMessages();
    engine.messageArrived(from, header, headerSize, standing, handle, size);
    if (WireFormat.kindOf(NativeMemory.getLong(header)) == WireFormat.Kind.RETRACT
        && sender.flow().heldMessages() < held) {
      End.of(sender)
          .peer
          .retractable
          .getOrDefault(NativeMemory.getLong(header + Long.BYTES), () -> {})
          .run();
    }
  }

  @Override
  public Transfer accessAsked(Lane.User by, long lease, long offset, long size, boolean writes) {
    return engine.accessAsked(by, lease, offset, size, writes);
  }
}
