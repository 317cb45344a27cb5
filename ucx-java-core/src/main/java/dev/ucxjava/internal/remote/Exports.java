package dev.ucxjava.internal.remote;

import dev.ucxjava.CloseTimeoutException;
import dev.ucxjava.UcxException;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.connection.Clock;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.Failures;
import dev.ucxjava.internal.connection.Operations;
import dev.ucxjava.internal.connection.Subscriber;
import dev.ucxjava.internal.lane.Lane;
import dev.ucxjava.internal.lane.Transfer;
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
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The owner's side of remote memory. On the managed wire a peer leases a region before it uses it,
 * and the memory stays mapped until every lease is known to be over.
 */
public final class Exports {
  /** For one connection, so that a peer cannot fill the heap with them. */
  public static final int MOST_LEASES = 1 << 16;

  /** A peer's number for one of its imports. */
  private record Lease(Connection holder, long number) {}

  private static final class Export {
    final RegionMemory memory;
    final Consumer<@Nullable UcxException> onClosed;
    final Set<Lease> leases = new HashSet<>();
    boolean closing;
    long deadline = Clock.NEVER;

    /** Whether peers of which nothing is known may have its key. */
    boolean hasUnseenUsers;

    /** The lanes of peers that were cut off while they had a lease, and may still write. */
    final Set<Lane> cutOff = new HashSet<>();

    Export(RegionMemory memory, Consumer<@Nullable UcxException> onClosed) {
      this.memory = memory;
      this.onClosed = onClosed;
    }

    void forgetHarmlessLanes() {
      cutOff.removeIf(lane -> !lane.letsWritesOutlive());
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
  private record Holder(Exports exports, Connection connection, Set<Long> numbers)
      implements Subscriber {
    @Override
    public void ended() {
      exports.ended(this);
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
    export.hasUnseenUsers = unseenUsers && !leasing.knowsEveryUser();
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

  /** Returns false if the holder has all the leases that it may have. */
  public boolean attachArrived(Connection holder, long number, long region) {
    Set<Long> held = numbersOf(holder);
    if (held.size() >= MOST_LEASES) {
      return false;
    }
    Export export = regions.get(region);
    Lease lease = new Lease(holder, number);
    if (export == null || export.closing || leases.putIfAbsent(lease, export) != null) {
      sender.control(holder, Kind.REVOKE, number, MemorySegment.NULL);
    } else {
      export.leases.add(lease);
      held.add(number);
      sender.control(
          holder,
          Kind.GRANT,
          number,
          MemorySegment.ofArray(holder.lane().keyTo(export.memory.mapping())));
    }
    return true;
  }

  /** The part of a region that a holder's put or get is for, or null if it has no right to it. */
  public @Nullable Transfer accessAsked(
      Connection holder, long number, long offset, long size, boolean writes) {
    Export export = leases.get(new Lease(holder, number));
    if (export == null) {
      return null;
    }
    RegionKey key = export.memory.key();
    boolean allowed = offset >= 0 && size <= key.size() - offset && !(writes && key.readOnly());
    return allowed && export.memory.tryRetain()
        ? new Access(holder, export.memory, offset, size)
        : null;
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
      numbersOf(holder).remove(number);
      advance(export);
    }
  }

  /** Settles the leases that a connection's end has left open; an orderly close leaves none. */
  private void ended(Holder holder) {
    Connection connection = holder.connection();
    for (long number : List.copyOf(holder.numbers())) {
      Export export = leases.get(new Lease(connection, number));
      if (export != null) {
        export.cutOff.add(connection.lane());
        export.forgetHarmlessLanes();
        export.memory.noteHolderCutOff();
      }
      releaseArrived(connection, number);
    }
  }

  private Set<Long> numbersOf(Connection holder) {
    return holder
        .subscriber(Holder.class, connection -> new Holder(this, connection, new HashSet<>()))
        .numbers();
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

  private void advance(Export export) {
    if (!export.closing) {
      return;
    }
    if (!export.leases.isEmpty()) {
      if (clock.hasPassed(export.deadline)) {
        export.deadline = Clock.NEVER;
        export.onClosed.accept(overdue(export));
      }
      return;
    }
    export.forgetHarmlessLanes();
    if (export.cutOff.isEmpty() && !export.hasUnseenUsers) {
      retire(export);
    } else {
      // The memory follows once nobody can write to it, and with the worker at the latest.
      export.onClosed.accept(null);
      if (export.hasUnseenUsers) {
        closing.remove(export);
      }
    }
  }

  private void retire(Export export) {
    regions.remove(export.memory.key().region());
    closing.remove(export);
    operations.release(export.memory);
    export.onClosed.accept(null);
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

  /** Keeps the region mapped while a lane reads or writes it. */
  private final class Access extends Transfer {
    private final Connection holder;

    Access(Connection holder, RegionMemory region, long offset, long length) {
      this.holder = holder;
      memory = region;
      address = region.key().address() + offset;
      size = length;
    }

    @Override
    public void completed(int status) {
      operations.release(Objects.requireNonNull(memory));
      if (status == UcxStatus.INVALID_ADDRESS.code()) {
        // Its next flush would otherwise confirm the put.
        holder.lose(status, "its put could not be copied to the device");
      }
    }
  }
}
