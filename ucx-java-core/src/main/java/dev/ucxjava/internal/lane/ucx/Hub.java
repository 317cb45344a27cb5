package dev.ucxjava.internal.lane.ucx;

import dev.ucxjava.internal.lane.Arrivals;
import dev.ucxjava.internal.lane.Lane;
import dev.ucxjava.internal.lane.PlainNetwork;
import dev.ucxjava.internal.lane.framed.Pipe;
import dev.ucxjava.internal.memory.NeighbourMemory;
import dev.ucxjava.internal.os.NativeMemory;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** A UCP worker that carries pipes: those to one neighbour, or all that go over the network. */
final class Hub implements PlainNetwork.MessageSink {
  /** The active messages that hubs send: a pipe's next bytes, and the announcement of a body. */
  static final int CHUNK = 1;

  static final int BODY = 2;

  /** A chunk that is one short tag frame: its prefix, the tag and the body, all as data. */
  static final int TAGGED = 3;

  private static final int TAGGED_HEAD = 2 * Long.BYTES;
  private static final int SLOT_BITS = 16;

  final LaneKind kind;
  final @Nullable NeighbourMemory neighbour;
  final UcxNetwork network;
  final UcxContext context;

  /** Tells it from an earlier hub of the same network's. */
  final long number = ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE);

  private final byte[] address;
  private final @Nullable Nameplate nameplate;

  private final Map<Long, HubLink> links = new HashMap<>();

  /** The links that have an endpoint and no pipe, or are broken. */
  private final Set<HubLink> unused = new LinkedHashSet<>();

  private final List<@Nullable UcxPipe> pipes = new ArrayList<>();
  private final ArrayDeque<Integer> freeSlots = new ArrayDeque<>();
  private final List<Lane> uncut = new ArrayList<>();

  /** The pipe whose lane has yet to read what it was given, if any. */
  private @Nullable UcxPipe behind;

  /** The regions of the neighbour's that need the UCP worker, and may outlast their connection. */
  private int keys;

  private boolean wasIdle;
  private boolean destroyed;

  Hub(LaneKind kind, UcxContext context) {
    this.kind = kind;
    this.neighbour = kind == LaneKind.SHARED_MEMORY ? new NeighbourMemory() : null;
    this.context = context;
    this.network = new UcxNetwork(context, true);
    try {
      network.lendMessages(this, CHUNK, BODY, TAGGED);
      this.address = network.address();
      this.nameplate = kind == LaneKind.SHARED_MEMORY ? new Nameplate(number, address) : null;
    } catch (RuntimeException e) {
      network.destroy();
      throw e;
    }
  }

  /** How a ticket ends: with the address, or for a neighbour with where to find that. */
  byte[] whereabouts() {
    return nameplate == null ? address : nameplate.reference();
  }

  /** The address of a peer's hub, from the {@link #whereabouts()} in its ticket. */
  byte[] addressOf(long peerHub, ByteBuffer whereabouts) {
    if (nameplate != null) {
      return nameplate.readOther(peerHub, whereabouts);
    }
    byte[] peerAddress = new byte[whereabouts.remaining()];
    whereabouts.get(peerAddress);
    return peerAddress;
  }

  HubLink linkTo(long peer) {
    return links.computeIfAbsent(peer, _ -> new HubLink(this));
  }

  /** Gives a pipe its channel: a slot, and random bits that a stale or stray chunk lacks. */
  long add(UcxPipe pipe) {
    if (freeSlots.isEmpty()) {
      freeSlots.add(pipes.size());
      pipes.add(null);
    }
    int slot = freeSlots.remove();
    pipes.set(slot, pipe);
    return ThreadLocalRandom.current().nextLong(1, 1L << Integer.SIZE) << SLOT_BITS | slot;
  }

  void remove(long channel) {
    pipes.set(slotOf(channel), null);
    freeSlots.add(slotOf(channel));
  }

  /** Has the link's endpoint closed at the next tick, unless it is in use again by then. */
  void review(HubLink link) {
    unused.add(link);
  }

  void cut(Lane endpoint) {
    if (!endpoint.cut()) {
      uncut.add(endpoint);
    }
  }

  /** Whether it has no pipe, and nothing left to close. */
  boolean isSpent() {
    return freeSlots.size() == pipes.size() && unused.isEmpty() && uncut.isEmpty() && keys == 0;
  }

  void countKeys(int count) {
    keys += count;
  }

  /** A lane that is behind holds the hub back, which is what slows its sender. */
  boolean progress() {
    if (behind != null) {
      if (behind.isBehind()) {
        wasIdle = false;
        return false;
      }
      behind = null;
    }
    boolean worked = network.progress(false);
    while (!worked && !uncut.isEmpty()) {
      uncut.removeLast().finishCut();
    }
    wasIdle = !worked;
    return worked;
  }

  /** Whether its last {@link #progress} found nothing waiting. */
  boolean wasIdle() {
    return wasIdle;
  }

  void closeUnused() {
    if (!unused.isEmpty()) {
      List<HubLink> due = List.copyOf(unused);
      unused.clear();
      due.forEach(HubLink::closeIfUnused);
    }
  }

  /** For any thread, once its transfers have been abandoned. Only the first call does anything. */
  synchronized void destroy() {
    if (!destroyed) {
      destroyed = true;
      Optional.ofNullable(neighbour).ifPresent(NeighbourMemory::close);
      if (nameplate != null) {
        nameplate.remove();
      }
      network.destroy();
    }
  }

  @Override
  public boolean arrived(
      Lane.@Nullable User from,
      int id,
      long header,
      int headerSize,
      Arrivals.Form form,
      long handle,
      long size) {
    boolean tagged =
        id == TAGGED
            && form == Arrivals.Form.EAGER
            && size >= TAGGED_HEAD
            && size <= TAGGED_HEAD + Pipe.LONGEST_TAGGED;
    long prefix =
        tagged
            ? NativeMemory.getLong(handle)
            : headerSize == Long.BYTES ? NativeMemory.getLong(header) : 0;
    long channel = prefix >>> UcxPipe.SEQUENCE_BITS;
    UcxPipe pipe = slotOf(channel) < pipes.size() ? pipes.get(slotOf(channel)) : null;
    if (pipe == null
        || pipe.channel != channel
        || (id == BODY) != (form == Arrivals.Form.RENDEZVOUS)) {
      return false;
    }
    if (id == BODY) {
      pipe.bodyAnnounced(handle, size);
      return true;
    }
    if (tagged) {
      pipe.chunkArrived(prefix, handle + Long.BYTES, size - TAGGED_HEAD, true);
    } else {
      pipe.chunkArrived(prefix, handle, size, false);
    }
    if (pipe.isBehind()) {
      behind = pipe;
    }
    return false;
  }

  private static int slotOf(long channel) {
    return (int) channel & ((1 << SLOT_BITS) - 1);
  }
}
