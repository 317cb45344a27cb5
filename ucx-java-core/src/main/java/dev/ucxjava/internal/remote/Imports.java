package dev.ucxjava.internal.remote;

import dev.ucxjava.RegionClosedException;
import dev.ucxjava.internal.collections.Spares;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.Operations;
import dev.ucxjava.internal.connection.StepRequest;
import dev.ucxjava.internal.connection.Subscriber;
import dev.ucxjava.internal.transfer.Sender;
import dev.ucxjava.internal.transfer.Transfers;
import dev.ucxjava.internal.transfer.WireFormat;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The regions of its peers that an engine has access to. */
public final class Imports {
  final Operations operations;
  final Leasing leasing;
  final Duration closeTimeout;

  private final Sender sender;
  private final StepRequest step;
  private final Spares<RegionOperation> spares = new Spares<>();

  /** Those that hold a lane's key, which may outlast their connection. */
  private final Set<ImportedRegion> keyed = new HashSet<>();

  private final ArrayDeque<ImportedRegion> due = new ArrayDeque<>();
  private long lastNumber;

  /** Those of one connection, by their numbers. */
  private record OfConnection(Connection connection, Map<Long, ImportedRegion> regions)
      implements Subscriber {
    /** An orderly close waits until what was started has taken effect. */
    @Override
    public void closing() {
      for (ImportedRegion region : List.copyOf(regions.values())) {
        region.release(connection.cutShort("access to " + region));
      }
    }

    @Override
    public boolean delaysClose() {
      return !regions.isEmpty();
    }

    @Override
    public void ended() {
      for (ImportedRegion region : List.copyOf(regions.values())) {
        region.end(connection.cutShort("access to " + region));
      }
    }
  }

  public Imports(Transfers transfers, Leasing leasing, StepRequest step, Duration closeTimeout) {
    this.operations = transfers.operations();
    this.sender = transfers.sender();
    this.leasing = leasing;
    this.step = step;
    this.closeTimeout = closeTimeout;
  }

  /** For any thread. */
  public void checkKey(RegionKey key) {
    leasing.checkKey(key);
  }

  /** Starts to attach. The events may come before this returns. */
  public ImportedRegion attach(Connection owner, RegionKey key, ImportedRegion.Events events) {
    ImportedRegion region = new ImportedRegion(this, owner, ++lastNumber, key, events);
    if (!owner.takesSends() && !owner.isEnding()) {
      region.end(owner.cutShort(region.describeAttaching()));
      return region;
    }
    regionsOf(owner).put(lastNumber, region);
    step.raise();
    // The end of a lost connection is a few steps away, and knows the reason.
    if (owner.isAlive()) {
      leasing.acquire(region);
    }
    return region;
  }

  public void grantArrived(Connection owner, long number, byte[] laneKey) {
    ImportedRegion region = regionsOf(owner).get(number);
    if (region != null) {
      region.open(null, laneKey);
    }
  }

  /** Returns false if no atomic waits for it. */
  public boolean resultArrived(Connection owner, long number, long old) {
    ImportedRegion region = regionsOf(owner).get(number);
    return region != null && region.answered(old);
  }

  public void revokeArrived(Connection owner, long number) {
    ImportedRegion region = regionsOf(owner).get(number);
    if (region != null) {
      region.release(
          new RegionClosedException(
              region + " is closed, or its key is not from that peer's worker"));
    }
  }

  public void tick() {
    // Even an empty set makes an iterator, and a poller is to make no garbage.
    if (!keyed.isEmpty()) {
      keyed.forEach(ImportedRegion::tick);
    }
  }

  public void advance() {
    for (ImportedRegion next = due.poll(); next != null; next = due.poll()) {
      next.advance();
    }
  }

  /** Ahead of the network's destruction. */
  public void close() {
    List.copyOf(keyed).forEach(ImportedRegion::releaseKey);
    for (RegionOperation spare = spares.take(); spare != null; spare = spares.take()) {
      spare.free();
    }
  }

  /** Has the region advanced by a step, and so not from inside the end of an operation. */
  void advanceLater(ImportedRegion region) {
    if (!region.equals(due.peekLast())) {
      due.add(region);
    }
    step.raise();
  }

  void askOwner(ImportedRegion region, AtomicRequest request) {
    sender.control(region.connection, WireFormat.Kind.ATOMIC, region.number, request.encode());
    step.raise();
  }

  void holdsKey(ImportedRegion region, boolean holds) {
    if (holds) {
      keyed.add(region);
    } else {
      keyed.remove(region);
    }
  }

  void ended(ImportedRegion region) {
    regionsOf(region.connection).remove(region.number);
    step.raise();
  }

  RegionOperation takeOperation() {
    RegionOperation spare = spares.take();
    return spare != null ? spare : new RegionOperation(operations, this);
  }

  void keep(RegionOperation operation) {
    if (operations.isClosed() || !spares.keep(operation)) {
      operation.free();
    }
  }

  private static Map<Long, ImportedRegion> regionsOf(Connection connection) {
    return connection.subscriber(
            OfConnection.class, owner -> new OfConnection(owner, new HashMap<>()))
        .regions;
  }
}
