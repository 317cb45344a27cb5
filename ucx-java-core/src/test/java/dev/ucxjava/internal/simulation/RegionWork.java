package dev.ucxjava.internal.simulation;

import dev.ucxjava.AtomicOperation;
import dev.ucxjava.BackPressureException;
import dev.ucxjava.RegionClosedException;
import dev.ucxjava.UcxException;
import dev.ucxjava.internal.lane.Mapping;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.memory.Payloads;
import dev.ucxjava.internal.remote.AtomicRequest;
import dev.ucxjava.internal.remote.Exports;
import dev.ucxjava.internal.remote.ImportedRegion;
import dev.ucxjava.internal.remote.RegionMemory;
import dev.ucxjava.internal.remote.RegionOperation;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;

/**
 * Puts, gets and atomics on a region of the peer's. The region is a counter and some slots. A slot
 * is used again only once its contents are certain, as the library orders nothing without a fence.
 */
final class RegionWork implements Workload {
  /** Peers reach a region by frames alone, so nothing has to be mapped. */
  static final Mapping.Source MAPPINGS =
      new Mapping.Source() {
        @Override
        public Mapping allocate(long size) {
          throw new UnsupportedOperationException("regions are registered");
        }

        @Override
        public Mapping register(MemorySegment segment) {
          return new Unmapped(segment.address(), new byte[0]);
        }

        @Override
        public boolean canRegister(MemorySegment segment) {
          return true;
        }
      };

  private final End end;
  private final World world;
  private Lease lease;

  @SuppressWarnings("ArrayRecordComponent")
  private record Unmapped(long address, byte[] key) implements Mapping {
    @Override
    public void unmap() {}
  }

  private static final class Slot {
    final long offset;
    final Payload contents;

    /** Whether the put of the contents has succeeded. */
    boolean written;

    Slot(long offset, Payload contents) {
      this.offset = offset;
      this.contents = contents;
      this.written = contents.size() == 0;
    }

    @Override
    public String toString() {
      return contents + " at " + offset;
    }
  }

  RegionWork(End end) {
    this.end = end;
    this.world = end.world;
  }

  @Override
  public void act() {
    if (lease != null && !lease.isSpent()) {
      lease.act();
    } else if (end.peer.node.runs()) {
      lease = new Lease();
    }
  }

  @Override
  public void collect() {}

  @Override
  public Object due() {
    boolean waits = lease != null && !lease.ended && (lease.closing || !lease.opened);
    return waits ? "an answer about its lease" : null;
  }

  @Override
  public void finish() {
    if (lease != null) {
      lease.closeAtOwner();
      end.require(lease.ended && lease.closed, "has a region that did not end or close");
    }
  }

  private final class Lease implements ImportedRegion.Events {
    final long room = world.isLarge ? 600 << 10 : 3000;
    final int slots = world.isLarge ? 1 : 4;
    final Space space = new Space(world, Space.Shape.LOAN, Long.BYTES + slots * room);
    final Exports exports = end.peer.node.parts.exports();
    final List<Slot> idle = new ArrayList<>();
    final RegionMemory memory;
    final ImportedRegion region;
    long count;
    boolean opened;
    boolean closing;
    boolean ended;
    boolean closed;

    Lease() {
      end.note("attaches a region");
      space.segment().fill((byte) 0);
      memory = RegionMemory.register(MAPPINGS, space.segment());
      space.close();
      for (int i = 0; i < slots; i++) {
        idle.add(new Slot(Long.BYTES + i * room, new Payload(0, 0)));
      }
      exports.add(memory, _ -> closed = true);
      region = end.node.parts.imports().attach(end.connection, memory.key(), this);
    }

    @Override
    public void opened(ImportedRegion same) {
      opened = true;
    }

    @Override
    public void ended(UcxException failure) {
      end.note("has lost its region");
      end.require(closing || !end.link.isHealthy(), "lost its region for no reason:", failure);
      ended = true;
    }

    boolean isSpent() {
      return ended && closed;
    }

    void act() {
      Dice dice = world.dice;
      if (ended || dice.oneIn(idle.isEmpty() ? 8 : 60)) {
        closeAtOwner();
      } else if (dice.oneIn(60)) {
        end.note("releases its region");
        closing = true;
        region.release(new RegionClosedException("it was released"));
      } else if (opened && (idle.isEmpty() || dice.oneIn(5))) {
        call("increment")
            .then(
                done ->
                    end.require(
                        done.failure() != null || ((RegionOperation) done).fetched() == count++,
                        "miscounted"))
            .watch(region.atomic(new AtomicRequest(0, Long.BYTES, AtomicOperation.ADD, 1, 0)));
      } else if (opened) {
        Slot slot = idle.remove(dice.below(idle.size()));
        if (dice.oneIn(2)) {
          get(slot);
        } else {
          put(new Slot(slot.offset, Payload.of(dice, Math.min(room, end.draw().size()))));
        }
      }
    }

    void closeAtOwner() {
      if (!end.peer.node.frozen) {
        end.peer.note("closes its region");
        closing = true;
        exports.close(memory, false);
      }
    }

    private void put(Slot slot) {
      try (Space data = Space.holding(world, Space.Shape.LOAN, slot.contents)) {
        call("put", slot)
            .then(done -> slot.written = done.failure() == null)
            .watch(region.put(slot.offset, data.segment(), data.forSending()));
      }
      if (world.dice.oneIn(2)) {
        region.fence();
        get(slot);
        return;
      }
      call("flush")
          .then(
              done -> {
                if (done.failure() == null && slot.written && !space.isBack()) {
                  MemorySegment there = space.segment().asSlice(slot.offset, slot.contents.size());
                  end.require(slot.contents.isIn(there), "flushed without having put", slot);
                  idle.add(slot);
                }
              })
          .watch(region.flush());
    }

    private void get(Slot slot) {
      Space target = Space.any(world, Space.Shape.LOAN, slot.contents.size());
      MemoryOwner owner = target.forReceiving();
      if (owner == null && target.size > Payloads.TINY) {
        owner = world.payloads.standIn(target.size);
      }
      call("get", slot, "into", target)
          .using(target)
          .then(
              done -> {
                if (done.failure() == null && slot.written) {
                  end.require(target.startsWith(slot.contents), "did not get", slot);
                  idle.add(slot);
                }
              })
          .watch(region.get(slot.offset, target.segment(), owner));
    }

    /** A refusal for a full queue fails what follows its fence, until a flush reports it. */
    private Call call(Object... what) {
      return new Call(end, what)
          .mayFail(
              failure ->
                  failure instanceof BackPressureException
                      || (closing && failure instanceof RegionClosedException));
    }
  }
}
