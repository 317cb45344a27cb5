package dev.ucxjava.internal.ucx.quirks;

import dev.ucxjava.UcxVersion;
import dev.ucxjava.internal.bindings.ucp.Ucp;
import dev.ucxjava.internal.bindings.ucp.ucs_vfs_path_info_t;
import dev.ucxjava.internal.bindings.uct.Uct;
import dev.ucxjava.internal.bindings.uct.ucs_callbackq_elem;
import dev.ucxjava.internal.os.NativeMemory;
import dev.ucxjava.internal.ucx.abi.Signature;
import dev.ucxjava.internal.ucx.abi.Status;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;

/**
 * Keeps a quiet TCP interface out of a worker's fast loop, on UCX 1.22.
 *
 * <p>A worker that has dialled a listener polls TCP in every progress call from then on, even if
 * the connection moved to shared memory: UCX activates the interface in {@code
 * ucp_cm_ep_init_lanes} and never deactivates it. That {@code epoll_wait} takes twice as long as
 * the message. So we take such interfaces out of UCX's loop and poll them ourselves: each time
 * while they have traffic, and otherwise every few microseconds and after each sleep. If anything
 * is not as expected, UCX keeps them.
 */
public final class TcpPolling {
  private static final long QUIET_INTERVAL_NANOS = 20_000;
  private static final int POLLS_AFTER_TRAFFIC = 4096;

  /** The UCT worker's handle is among the first fields of the far larger UCP worker. */
  private static final int BYTES_SEARCHED = 512;

  private final long worker;
  private final UcxVersion version;
  private long[] interfaces = new long[0];
  private long transportWorker;
  private long lastPoll;
  private int pollsDue;

  /** Linked on first use, as an old UCX may lack the function. */
  private static final class Lazy {
    static final MethodHandle PROGRESS = Signature.UCT_TCP_IFACE_PROGRESS.downcall();
  }

  public TcpPolling(long worker, UcxVersion version) {
    this.worker = worker;
    this.version = version;
  }

  /** Takes over the TCP interfaces that UCX polls now. Not for use inside a callback. */
  public void takeOver() {
    if (!isSupported()) {
      return;
    }
    if (transportWorker == 0) {
      transportWorker = findTransportWorker();
    }
    for (long tcp = nextPolled(); tcp != 0 && !isOurs(tcp); tcp = nextPolled()) {
      interfaces = Arrays.copyOf(interfaces, interfaces.length + 1);
      interfaces[interfaces.length - 1] = tcp;
      Uct.uct_base_iface_progress_disable(
          MemorySegment.ofAddress(tcp), Uct.UCT_PROGRESS_SEND() | Uct.UCT_PROGRESS_RECV());
    }
  }

  /** Has the next progress call poll. */
  public void pollNext() {
    pollsDue = Math.max(pollsDue, 1);
  }

  /** Tells the time, in nanoseconds from any fixed start. */
  public void timeIs(long now) {
    if (now - lastPoll >= QUIET_INTERVAL_NANOS) {
      lastPoll = now;
      pollNext();
    }
  }

  public boolean progressIfDue() throws Throwable {
    if (pollsDue == 0) {
      return false;
    }
    int events = 0;
    for (long tcp : interfaces) {
      events += (int) Lazy.PROGRESS.invokeExact(tcp);
    }
    pollsDue = events > 0 ? POLLS_AFTER_TRAFFIC : pollsDue - 1;
    return events > 0;
  }

  /** Only with the version whose headers gave the layouts. */
  private boolean isSupported() {
    SymbolLookup symbols = SymbolLookup.loaderLookup();
    return version.major() == Ucp.UCP_API_MAJOR()
        && version.minor() == Ucp.UCP_API_MINOR()
        && symbols.find("uct_tcp_iface_progress").isPresent()
        && symbols.find("uct_base_iface_progress_disable").isPresent();
  }

  /** UCP has no call for it, but UCX's object tree confirms which word is a UCT worker. */
  private long findTransportWorker() {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment info = ucs_vfs_path_info_t.allocate(arena);
      for (int offset = 0; offset < BYTES_SEARCHED; offset += Long.BYTES) {
        long word = NativeMemory.getLong(worker + offset);
        MemorySegment path = arena.allocateFrom("/uct/worker/0x" + Long.toHexString(word));
        if (Ucp.ucs_vfs_path_get_info(path, info) == Status.OK) {
          return word;
        }
      }
      return 0;
    }
  }

  /** A UCT worker starts with its progress callbacks, as {@code uct/api/tl.h} declares. */
  private long nextPolled() {
    for (int i = 0; transportWorker != 0 && i < Uct.UCS_CALLBACKQ_FAST_COUNT(); i++) {
      long entry = transportWorker + i * ucs_callbackq_elem.sizeof();
      long callback = NativeMemory.getLong(entry + ucs_callbackq_elem.cb$offset());
      if (callback == 0) {
        break;
      }
      if (callback == Uct.uct_tcp_iface_progress$address().address()) {
        return NativeMemory.getLong(entry + ucs_callbackq_elem.arg$offset());
      }
    }
    return 0;
  }

  private boolean isOurs(long tcp) {
    return Arrays.stream(interfaces).anyMatch(ours -> ours == tcp);
  }
}
