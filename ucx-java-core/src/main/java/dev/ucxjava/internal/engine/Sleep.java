package dev.ucxjava.internal.engine;

import dev.ucxjava.internal.lane.Network;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * How one thread rests until its engine has work, and how others rouse it. The thread publishes its
 * rest before it lets go of the engine or looks for work a last time, so no call is missed.
 */
public final class Sleep {
  private enum State {
    AWAKE,
    /** Parked for a moment. The network would not wake it. */
    NAPPING,
    /** On the network's event descriptor. */
    ASLEEP
  }

  public static final Duration SHORTEST_NAP = Duration.ofNanos(50_000);

  private final Network network;
  private final BooleanSupplier arm;
  private final long longestNap;
  private final AtomicReference<State> state = new AtomicReference<>(State.AWAKE);
  private volatile @Nullable Thread sleeper;
  private long napNanos;

  Sleep(Network network, BooleanSupplier arm, Duration longestNap) {
    this.network = network;
    this.arm = arm;
    this.longestNap = longestNap.toNanos();
  }

  /**
   * Prepares to {@link #rest}, after a step that found nothing. Returns false if it can only nap:
   * UCX stays "busy" for as long as a peer's queue is full, and must not burn a core meanwhile.
   */
  public boolean prepare() {
    boolean armed = arm.getAsBoolean();
    // The first refusal after a sleep is mostly for a signal, so it costs no nap.
    napNanos = armed ? 0 : napNanos;
    publish(armed ? State.ASLEEP : State.NAPPING);
    return armed;
  }

  /** Prepares to {@link #nap} while others step the engine. */
  public void prepareToNap() {
    napNanos = SHORTEST_NAP.toNanos();
    publish(State.NAPPING);
  }

  /** Rests as prepared, for at most that long. Others may use the engine meanwhile. */
  public void rest(long nanos) {
    State prepared = state.get();
    if (prepared == State.NAPPING) {
      nap(nanos);
    } else if (prepared == State.ASLEEP) {
      network.sleep(Math.toIntExact(Math.ceilDiv(nanos, 1_000_000L)));
    }
    getUp();
  }

  /** Ends a run of naps, so that the next is the shortest again. */
  public void endNaps() {
    napNanos = SHORTEST_NAP.toNanos();
    getUp();
  }

  /** Parks, each time for longer. Returns false if it has been roused. */
  public boolean nap(long nanos) {
    LockSupport.parkNanos(this, Math.min(napNanos, nanos));
    napNanos = Math.clamp(2 * napNanos, SHORTEST_NAP.toNanos(), longestNap);
    return state.get() == State.NAPPING;
  }

  public void getUp() {
    state.set(State.AWAKE);
  }

  /** Ends the kinds of rest that are named. For any thread. */
  public void rouse(boolean fromSleep, boolean fromNap) {
    State seen = state.get();
    if (seen == State.ASLEEP && fromSleep && state.compareAndSet(seen, State.AWAKE)) {
      network.wake();
    } else if (seen == State.NAPPING && fromNap && state.compareAndSet(seen, State.AWAKE)) {
      LockSupport.unpark(sleeper);
    }
  }

  private void publish(State rest) {
    sleeper = Thread.currentThread();
    state.set(rest);
  }
}
