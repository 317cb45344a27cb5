package dev.ucxjava.internal.engine;

import dev.ucxjava.Configuration;
import dev.ucxjava.UcxVersion;
import dev.ucxjava.internal.health.Slowdowns;
import dev.ucxjava.internal.lane.ManagedNetwork;
import dev.ucxjava.internal.lane.Networks;
import dev.ucxjava.internal.lane.PlainNetwork;
import dev.ucxjava.internal.lane.socket.SocketNetwork;
import dev.ucxjava.internal.lane.ucx.UcxContexts;
import dev.ucxjava.internal.log.Log;
import dev.ucxjava.internal.memory.BufferPool;
import dev.ucxjava.internal.memory.Payloads;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;

/** What a context's engines share, and the closing of them all. For any thread. */
public final class ContextCore implements Networks {
  /** A worker or poller, as its context sees it. */
  public interface Member {
    void beginClose();

    /** Moves on a close that only this thread can, and returns whether more is to be done. */
    default boolean advanceClose() {
      return false;
    }

    void finishClose();
  }

  private final UcxContexts ucx;
  private final Slowdowns slowdowns;
  private final Payloads payloads;
  private final boolean remoteMemory;
  private final Set<Member> members = ConcurrentHashMap.newKeySet();
  private volatile boolean closed;
  private boolean released;

  public ContextCore(Map<String, String> options, boolean remoteMemory, long poolLimit) {
    this.remoteMemory = remoteMemory;
    this.ucx = new UcxContexts(options, remoteMemory, new BufferPool(poolLimit));
    this.slowdowns = ucx.slowdowns();
    this.payloads = ucx.payloads();
    FailurePaths.prepare();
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
    Log.flush();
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

  @Override
  public PlainNetwork plain(boolean detectsFailures) {
    return ucx.newPlainNetwork(detectsFailures);
  }

  @Override
  public ManagedNetwork managed(ManagedNetwork.Terms terms, Executor later) {
    return new SocketNetwork(ucx, terms, later);
  }
}
