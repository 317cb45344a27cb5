package dev.ucxjava.internal.ucx.quirks;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ucxjava.internal.os.Linkage;
import dev.ucxjava.internal.os.NativeMemory;
import dev.ucxjava.internal.ucx.UcpListener;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * The UCT listeners inside one of UCP's that also listens through the RDMA connection manager.
 *
 * <p>The RDMA side must be destroyed, or its port stays taken. But that waits for good if a client
 * arrives in the middle of {@code ucp_listener_destroy}, as nobody is left to answer it. And the
 * TCP side must not be destroyed at all; see {@link UcpListener#close}.
 *
 * <p>UCX has no calls for either, so this leans on the private structures in ucp_listener.h,
 * rdmacm_listener.h and tcp_listener.h. They are the same from 1.13 to 1.22, and nothing is written
 * unless the pointers that they should hold are found in place.
 */
public final class ListenerSides {
  private static final Path RDMA_MANAGER = Path.of("/dev/infiniband/rdma_cm");

  // In UCP's listener: its worker, the array of sides, a sockaddr_storage, the array's length.
  private static final long SIDES = 8;
  private static final long SIDE_COUNT = 16 + 128;

  // In each side: the callback for requests, and after it UCP's listener as its argument.
  private static final long RDMA_CALLBACK = 16;
  private static final long TCP_CALLBACK = 24;

  private final long listener;
  private final long rdma;
  private final long tcp;

  private ListenerSides(long listener, long rdma, long tcp) {
    this.listener = listener;
    this.rdma = rdma;
    this.tcp = tcp;
  }

  /** Returns null unless the listener has an RDMA side, and besides it at most one for TCP. */
  public static @Nullable ListenerSides of(MemorySegment handle, MemorySegment worker) {
    long listener = handle.address();
    if (!Files.exists(RDMA_MANAGER) || NativeMemory.getLong(listener) != worker.address()) {
      return null;
    }
    long rdma = 0;
    long tcp = 0;
    for (int i = 0; i < NativeMemory.ALL.get(JAVA_BYTE, listener + SIDE_COUNT); i++) {
      long side = NativeMemory.getLong(NativeMemory.getLong(listener + SIDES) + 8L * i);
      if (NativeMemory.getLong(side + RDMA_CALLBACK + Long.BYTES) == listener) {
        rdma = side;
      } else if (NativeMemory.getLong(side + TCP_CALLBACK + Long.BYTES) == listener) {
        tcp = side;
      } else {
        return null;
      }
    }
    return rdma == 0 ? null : new ListenerSides(listener, rdma, tcp);
  }

  /**
   * Has each side reject its clients as they arrive, and no longer pass them to UCP's listener. One
   * that is being passed on holds the lock that {@code ucp_listener_destroy} takes first.
   */
  public void rejectNewcomers() {
    NativeMemory.putLong(rdma + RDMA_CALLBACK, Rejecter.CALLBACK.address());
    if (tcp != 0) {
      NativeMemory.putLong(tcp + TCP_CALLBACK, Rejecter.CALLBACK.address());
    }
  }

  /** Leaves only the RDMA side to be destroyed with UCP's listener. */
  public void spareTcp() {
    NativeMemory.putLong(NativeMemory.getLong(listener + SIDES), rdma);
    NativeMemory.ALL.set(JAVA_BYTE, listener + SIDE_COUNT, (byte) 1);
  }

  /** Runs on UCX's own thread, under the worker's native lock. */
  @SuppressWarnings({"UnusedMethod", "UnusedVariable"}) // called through the stub
  private static void requested(long side, long listener, long arguments) {
    try {
      if (arguments != 0) {
        var _ =
            (byte)
                Rejecter.REJECT.invokeExact(
                    side, NativeMemory.getLong(arguments + Rejecter.REQUEST));
      }
    } catch (Throwable expected) {
      // Throwing would end the JVM.
    }
  }

  /** A {@code uct_cm_listener_conn_request_callback_t}, linked only on a host that needs it. */
  private static final class Rejecter {
    /** Of {@code conn_request} in uct_def.h's arguments, after a mask and a device's name. */
    private static final long REQUEST = 8 + 32;

    private static final MethodHandle REJECT =
        Linker.nativeLinker()
            .downcallHandle(
                SymbolLookup.loaderLookup().findOrThrow("uct_listener_reject"),
                FunctionDescriptor.of(JAVA_BYTE, JAVA_LONG, JAVA_LONG));

    static final MemorySegment CALLBACK =
        Linkage.upcall(
            MethodHandles.lookup(),
            "requested",
            FunctionDescriptor.ofVoid(JAVA_LONG, JAVA_LONG, JAVA_LONG));
  }
}
