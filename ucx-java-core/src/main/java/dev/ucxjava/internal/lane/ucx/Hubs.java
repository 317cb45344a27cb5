package dev.ucxjava.internal.lane.ucx;

import dev.ucxjava.PeerFailedException;
import dev.ucxjava.UcxException;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.lane.Network;
import dev.ucxjava.internal.lane.framed.Pipe;
import dev.ucxjava.internal.os.Epoll;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * The UCP workers of one managed network. Each neighbour has one to itself, so that a writer that
 * is stopped or dies in its queue blocks nobody else. It is destroyed soon after its last
 * connection, and with it whatever UCX would otherwise keep for ever.
 */
public final class Hubs {
  /** Each costs every step a call. Further neighbours use the socket. */
  public static final int MOST_NEIGHBOURS = 64;

  private final Map<LaneKind, UcxContext> contexts;
  private final long rendezvousThreshold;
  private final Epoll epoll;
  private final Executor later;
  private final Map<Long, Hub> neighbours = new HashMap<>();
  private final @Nullable Hub shared;
  private Hub[] all = new Hub[0];

  /** Those that another thread destroys, each with what to run once it has. */
  private final Map<Hub, Runnable> retiring = new HashMap<>();

  private final Queue<Hub> destroyed = new ConcurrentLinkedQueue<>();
  private int startedByRetired;

  Hubs(Map<LaneKind, UcxContext> contexts, long rendezvousThreshold, Epoll epoll, Executor later) {
    this.contexts = contexts;
    this.rendezvousThreshold = rendezvousThreshold;
    this.epoll = epoll;
    this.later = later;
    LaneKind network = contexts.containsKey(LaneKind.RDMA) ? LaneKind.RDMA : LaneKind.UCX_TCP;
    this.shared = contexts.containsKey(network) ? start(network) : null;
  }

  public Set<LaneKind> kinds() {
    return contexts.keySet();
  }

  /**
   * A pipe to that peer, which has yet to be connected.
   *
   * @throws UcxException if there is no room for one
   */
  public UcxPipe reserve(LaneKind kind, long peer, Pipe.Ends lane, UcxPipe.Trial trial) {
    Hub hub = kind == LaneKind.SHARED_MEMORY ? neighbours.get(peer) : shared;
    if (hub == null) {
      if (neighbours.size() >= MOST_NEIGHBOURS) {
        throw new UcxException(
            "a worker shares memory with at most " + MOST_NEIGHBOURS + " others",
            UcxStatus.EXCEEDS_LIMIT);
      }
      hub = start(kind);
      neighbours.put(peer, hub);
    }
    return new UcxPipe(hub, peer, lane, trial, rendezvousThreshold, later);
  }

  public boolean progress() {
    boolean worked = false;
    for (Hub hub : all) {
      worked |= hub.progress();
    }
    return worked;
  }

  public boolean completeTransfers() {
    boolean any = false;
    for (Hub hub : all) {
      any |= hub.network.completeTransfers();
    }
    return any;
  }

  public boolean awaitsProgress() {
    for (Hub hub : all) {
      if (hub.network.awaitsProgress()) {
        return true;
      }
    }
    return false;
  }

  public int transfersInFlight() {
    int count = 0;
    for (Hub hub : all) {
      count += hub.network.transfersInFlight();
    }
    return count;
  }

  public int transfersStarted() {
    int count = startedByRetired;
    for (Hub hub : all) {
      count += hub.network.transfersStarted();
    }
    return count;
  }

  public boolean isAnyAwaited() {
    return Arrays.stream(all).anyMatch(hub -> hub.network.isAnyAwaited());
  }

  public void tick() {
    for (Hub hub : all) {
      hub.network.tick();
      // A tick lies between the close of its endpoint and its end, in which UCX finishes that.
      if (hub.kind == LaneKind.SHARED_MEMORY && hub.isSpent()) {
        retire(hub);
      } else {
        hub.closeUnused();
      }
    }
    for (Hub hub = destroyed.poll(); hub != null; hub = destroyed.poll()) {
      Objects.requireNonNull(retiring.remove(hub)).run();
    }
  }

  /** Returns false if one has work after all. */
  public boolean arm() {
    for (Hub hub : all) {
      if (!hub.network.arm()) {
        return false;
      }
    }
    return true;
  }

  /** Closes every endpoint, once all pipes are closed. Returns whether there can have been any. */
  public boolean windDown() {
    Arrays.stream(all).forEach(Hub::closeUnused);
    return all.length > 0;
  }

  /** As {@link Network#abandonTransfers}. */
  public Runnable abandonTransfers(UcxException failure) {
    Arrays.stream(all).forEach(hub -> retiring.put(hub, hub.network.abandonTransfers(failure)));
    all = new Hub[0];
    return () -> retiring.values().forEach(Runnable::run);
  }

  /** As {@link Network#destroy}. */
  public void destroy() {
    retiring.keySet().forEach(Hub::destroy);
  }

  private Hub start(LaneKind kind) {
    Hub hub = new Hub(kind, Objects.requireNonNull(contexts.get(kind)));
    try {
      epoll.watch(hub.network.descriptor(), Epoll.READABLE, null);
    } catch (UcxException | OutOfMemoryError e) {
      hub.destroy();
      throw e;
    }
    all = Arrays.copyOf(all, all.length + 1);
    all[all.length - 1] = hub;
    return hub;
  }

  private void retire(Hub hub) {
    neighbours.values().remove(hub);
    all = Arrays.stream(all).filter(other -> !other.equals(hub)).toArray(Hub[]::new);
    startedByRetired += hub.network.transfersStarted();
    epoll.forget(hub.network.descriptor());
    retiring.put(
        hub,
        hub.network.abandonTransfers(
            new PeerFailedException("the connection has ended", UcxStatus.CONNECTION_RESET)));
    later.execute(
        () -> {
          hub.destroy();
          destroyed.add(hub);
        });
  }
}
