package dev.ucxjava.internal.remote;

import dev.ucxjava.CloseTimeoutException;
import dev.ucxjava.PeerFailedException;
import dev.ucxjava.UcxException;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.connection.Clock;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.Failures;
import dev.ucxjava.internal.connection.Operations;
import dev.ucxjava.internal.connection.Subscriber;
import dev.ucxjava.internal.log.Log;
import dev.ucxjava.internal.transfer.Sender;
import dev.ucxjava.internal.transfer.Transfers;
import dev.ucxjava.internal.transfer.WireFormat.Kind;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The owner's side of remote memory. Without RDMA nothing checks a peer's access: UCX writes to the
 * address that it is told. So on the managed wire a peer leases a region before it uses it, and the
 * memory stays mapped until every lease is known to be over.
 */
public final class Exports {
  /** Memory that a peer which was cut off may still write to. It must stay mapped and reachable. */
  private static final Queue<RegionMemory> STRANDED = new ConcurrentLinkedQueue<>();

  /** A peer's number for one of its imports. */
  private record Lease(Connection holder, long number) {}

  private static final class Export {
    final RegionMemory memory;
    final Consumer<@Nullable UcxException> onClosed;
    final Set<Lease> leases = new HashSet<>();
    boolean closing;
    long deadline = Clock.NEVER;

    /** Until when the last writes of a peer that is gone may still come in. */
    long quietAt;

    @Nullable Connection strandedBy;

    Export(RegionMemory memory, Consumer<@Nullable UcxException> onClosed) {
      this.memory = memory;
      this.onClosed = onClosed;
    }
  }

  private final Sender sender;
  private final Operations operations;
  private final Clock clock;
  private final Leasing leasing;
  private final Duration closeTimeout;
  private final Map<Long, Export> regions = new HashMap<>();
  private final Map<Lease, Export> leases = new HashMap<>();
  private final List<Export> closing = new ArrayList<>();

  /** Hears of the end of a connection that has had leases. */
  private record Holder(Exports exports, Connection connection) implements Subscriber {
    @Override
    public void ended() {
      exports.ended(connection);
    }
  }

  public Exports(Transfers transfers, Leasing leasing, Duration closeTimeout) {
    this.sender = transfers.sender();
    this.operations = transfers.operations();
    this.clock = operations.clock();
    this.leasing = leasing;
    this.closeTimeout = closeTimeout;
  }

  /**
   * Takes over the memory's first reference. {@code onClosed} may only record, and only its first
   * call counts.
   */
  public void add(RegionMemory memory, Consumer<@Nullable UcxException> onClosed) {
    regions.put(memory.key().region(), new Export(memory, onClosed));
  }

  /**
   * Starts to close a region.
   *
   * @param unseenUsers whether peers on the plain wire may have its key
   */
  public void close(RegionMemory memory, boolean unseenUsers) {
    Export export = regions.get(memory.key().region());
    if (export == null) {
      return;
    }
    if (!leasing.knowsEveryUser()) {
      export.quietAt = unseenUsers ? Clock.NEVER : 0;
    }
    if (!export.closing) {
      export.closing = true;
      export.deadline = clock.after(closeTimeout);
      closing.add(export);
      for (Lease lease : export.leases) {
        sender.control(lease.holder(), Kind.REVOKE, lease.number(), MemorySegment.NULL);
      }
    }
    advance(export);
  }

  public void attachArrived(Connection holder, long number, long region) {
    Export export = regions.get(region);
    Lease lease = new Lease(holder, number);
    if (export == null || export.closing || leases.putIfAbsent(lease, export) != null) {
      sender.control(holder, Kind.REVOKE, number, MemorySegment.NULL);
    } else {
      export.leases.add(lease);
      holder.subscriber(Holder.class, connection -> new Holder(this, connection));
      // Looked up now, as its end will ask which they were.
      holder.transports();
      sender.control(holder, Kind.GRANT, number, MemorySegment.NULL);
    }
  }

  /** Carries out a holder's atomic, and returns false if it has no right to it. */
  public boolean atomicArrived(Connection holder, long number, MemorySegment header) {
    Export export = leases.get(new Lease(holder, number));
    AtomicRequest request =
        export == null ? null : AtomicRequest.decode(header, export.memory.key());
    if (export == null || request == null) {
      return false;
    }
    long old = request.applyAt(export.memory.key().address());
    sender.control(holder, Kind.RESULT, number, MemorySegment.ofArray(new long[] {old}));
    return true;
  }

  public void releaseArrived(Connection holder, long number) {
    Lease lease = new Lease(holder, number);
    Export export = leases.remove(lease);
    if (export != null) {
      export.leases.remove(lease);
      advance(export);
    }
  }

  /** Settles the leases that a connection's end has left open; an orderly close leaves none. */
  private void ended(Connection holder) {
    for (Lease lease : List.copyOf(leases.keySet())) {
      if (lease.holder().equals(holder)) {
        Export export = leases.get(lease);
        if (export != null) {
          outlive(export, holder);
        }
        releaseArrived(holder, lease.number());
      }
    }
  }

  public void tick() {
    for (int i = closing.size() - 1; i >= 0; i--) {
      advance(closing.get(i));
    }
  }

  /** Lets go of every region, once the network, through which peers came in, is gone. */
  public void networkDestroyed() {
    List.copyOf(regions.values()).forEach(this::retire);
  }

  /**
   * Cutting a connection that was made through a listener closes its sockets, but a peer on this
   * host needs none to write to us, so it must be known to be gone. Other connections' sockets stay
   * open for as long as the worker does, and so does the way in by connectionless RDMA.
   */
  private void outlive(Export export, Connection holder) {
    boolean sameHost =
        holder.transports().stream().anyMatch(transport -> transport.device().equals("memory"));
    if (sameHost && !holder.isLost()) {
      export.strandedBy = holder;
    } else {
      long quietAt =
          holder.lane().letsWritesOutlive() ? Clock.NEVER : clock.after(Connection.GRACE);
      export.quietAt = Math.max(export.quietAt, quietAt);
    }
  }

  private void advance(Export export) {
    if (!export.closing) {
      return;
    }
    if (!export.leases.isEmpty()) {
      if (clock.hasPassed(export.deadline)) {
        export.deadline = Clock.NEVER;
        export.onClosed.accept(overdue(export));
      }
    } else if (export.strandedBy != null || clock.hasPassed(export.quietAt)) {
      retire(export);
    } else if (export.quietAt == Clock.NEVER) {
      closing.remove(export);
      export.onClosed.accept(null);
    }
  }

  private void retire(Export export) {
    RegionMemory memory = export.memory;
    regions.remove(memory.key().region());
    closing.remove(export);
    if (export.strandedBy == null) {
      operations.release(memory);
      export.onClosed.accept(null);
      return;
    }
    String message =
        "the region of "
            + memory.key()
            + " stays mapped until the process ends, as "
            + export.strandedBy
            + " was cut off while it had access and may still be running on this host";
    STRANDED.add(memory);
    operations.defer(memory::endAccess);
    Log.warn("Lost memory: " + message);
    export.onClosed.accept(new PeerFailedException(message, UcxStatus.BUSY));
  }

  private UcxException overdue(Export export) {
    return new CloseTimeoutException(
        export.leases.iterator().next().holder()
            + " did not let go of the region of "
            + export.memory.key()
            + " within "
            + Failures.format(closeTimeout)
            + " (closeTimeout); it stays mapped until that peer does");
  }
}
