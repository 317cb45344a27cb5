package dev.ucxjava.internal.engine;

import dev.ucxjava.Configuration;
import dev.ucxjava.UcxVersion;
import dev.ucxjava.internal.connection.Settings;
import dev.ucxjava.internal.health.Slowdowns;
import dev.ucxjava.internal.lane.Mapping;
import dev.ucxjava.internal.lane.Network;
import dev.ucxjava.internal.lane.ucx.UcxContext;
import dev.ucxjava.internal.memory.Payloads;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;

/** What a context's engines share, and the closing of them all. For any thread. */
public final class ContextCore {
  /** A worker or poller, as its context sees it. */
  public interface Member {
    void beginClose();

    /** Moves on a close that only this thread can, and returns whether more is to be done. */
    default boolean advanceClose() {
      return false;
    }

    void finishClose();
  }

  private final UcxContext ucx;
  private final Slowdowns slowdowns;
  private final Payloads payloads;
  private final boolean remoteMemory;
  private final Set<Member> members = ConcurrentHashMap.newKeySet();
  private volatile boolean closed;
  private boolean released;

  public ContextCore(Map<String, String> options, boolean remoteMemory) {
    this.remoteMemory = remoteMemory;
    this.ucx = new UcxContext(options, remoteMemory);
    this.slowdowns = ucx.findSlowdowns();
    this.payloads = ucx.payloads();
  }

  /** Closes the members side by side, so that each can answer the others' goodbyes. */
  public static void close(List<? extends Member> open) {
    open.forEach(Member::beginClose);
    // One of this thread's pollers may be the peer that another member waits for.
    while (open.stream().map(Member::advanceClose).reduce(false, Boolean::logicalOr)) {
      LockSupport.parkNanos(Sleep.SHORTEST_NAP.toNanos());
    }
    open.forEach(Member::finishClose);
  }

  /** Closes all members, and then the pool and UCX's context. */
  public void close() {
    List<Member> open;
    synchronized (this) {
      closed = true;
      open = List.copyOf(members);
    }
    close(open);
    synchronized (this) {
      if (!released) {
        released = true;
        payloads.pool().close();
        ucx.release();
      }
    }
  }

  /** Makes a member, unless the context is closed; a close that races with it includes it. */
  public synchronized <T extends Member> T enrol(Supplier<T> factory) {
    requireOpen();
    T member = factory.get();
    members.add(member);
    return member;
  }

  public void forget(Member member) {
    members.remove(member);
  }

  public void requireOpen() {
    if (closed) {
      throw new IllegalStateException("the context is closed");
    }
  }

  public void requireRemoteMemory() {
    if (!remoteMemory) {
      throw new UnsupportedOperationException(
          "remote memory needs a context from Context.builder().remoteMemory(true)");
    }
  }

  /** The source of regions' memory. Throws unless the context has remote memory. */
  public Mapping.Source mappings() {
    requireRemoteMemory();
    return ucx.mappings();
  }

  public Slowdowns slowdowns() {
    return slowdowns;
  }

  public Payloads payloads() {
    return payloads;
  }

  public UcxVersion version() {
    return ucx.version();
  }

  public Configuration configuration() {
    return ucx.configuration();
  }

  Network newNetwork(Settings settings) {
    return ucx.newNetwork(settings.wire(), settings.peerFailureDetection());
  }
}
