package dev.ucxjava.internal.ucx;

import dev.ucxjava.internal.bindings.libc.Libc;
import dev.ucxjava.internal.bindings.libc.pollfd;
import dev.ucxjava.internal.bindings.ucp.Ucp;
import dev.ucxjava.internal.ucx.abi.Status;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** How a thread sleeps until a worker has something to do, and how another wakes it. */
public final class EventDescriptor {
  private final MemorySegment worker;
  private final MemorySegment watched = pollfd.allocate(Arena.ofAuto());
  private boolean closed;

  EventDescriptor(MemorySegment worker, int descriptor) {
    this.worker = worker;
    pollfd.fd(watched, descriptor);
    pollfd.events(watched, (short) Libc.POLLIN());
  }

  /**
   * Asks UCX to report its next event, and returns false if it has work already. This swallows an
   * earlier {@link #signal()}, and then returns false too. For the thread that drives the worker.
   */
  public boolean arm() {
    return Ucp.ucp_worker_arm(worker) == Status.OK;
  }

  /** What becomes readable at an event, for a caller that waits on others too. */
  public int descriptor() {
    return pollfd.fd(watched);
  }

  /** Sleeps until an event or signal. Call it after {@link #arm()}, without the worker's lock. */
  public void await(int timeoutMillis) {
    Libc.poll(watched, 1, timeoutMillis);
  }

  /** Ends the current or next {@link #await}. For any thread, even during or after the close. */
  public synchronized void signal() {
    if (!closed) {
      Ucp.ucp_worker_signal(worker);
    }
  }

  /** Wakes a sleeper first, as closing a descriptor does not end a poll of it. */
  synchronized void close() {
    signal();
    closed = true;
  }
}
