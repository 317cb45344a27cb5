package dev.ucxjava.internal.ucx;

import dev.ucxjava.internal.bindings.ucp.ucp_stream_poll_ep;
import dev.ucxjava.internal.os.Linkage;
import dev.ucxjava.internal.os.NativeMemory;
import dev.ucxjava.internal.ucx.abi.Signature;
import java.lang.foreign.Arena;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;

/** The stream data that UCX holds for a worker's endpoints, for the thread that has the worker. */
public final class UcpStreams {
  /** Takes the fragments of a stream, in order. */
  public interface Sink {
    /** The bytes are valid only during this call. */
    void arrived(MemorySegment memory, long offset, long size);
  }

  /** Critical, like the next, as it only unlinks a list entry. */
  private static final MethodHandle POLL =
      Signature.UCP_STREAM_WORKER_POLL.downcall(Linker.Option.critical(false));

  private static final MethodHandle TAKE =
      Signature.UCP_STREAM_RECV_DATA_NB.downcall(Linker.Option.critical(false));
  private static final MethodHandle RELEASE = Signature.UCP_STREAM_DATA_RELEASE.downcall();

  private final long worker;

  /** Where UCX writes a polled endpoint, and afterwards each fragment's size. */
  private final MemorySegment out = ucp_stream_poll_ep.allocate(Arena.ofAuto());

  public UcpStreams(UcpWorker worker) {
    this.worker = worker.handle.address();
  }

  /** The handle of an endpoint that has data, which must now be drained; or 0. */
  public long nextReady() {
    try {
      long count = (long) POLL.invokeExact(worker, out.address(), 1L, 0);
      return count > 0 ? out.get(ValueLayout.JAVA_LONG, ucp_stream_poll_ep.ep$offset()) : 0;
    } catch (Throwable e) {
      throw Linkage.unchecked(e);
    }
  }

  /** Passes all of the endpoint's data to the sink, and gives it back to UCX. */
  public void drain(long endpoint, Sink sink) {
    try {
      for (long data = take(endpoint); data > 0; data = take(endpoint)) {
        try {
          sink.arrived(NativeMemory.ALL, data, out.get(ValueLayout.JAVA_LONG, 0));
        } finally {
          RELEASE.invokeExact(endpoint, data);
        }
      }
    } catch (Throwable e) {
      throw Linkage.unchecked(e);
    }
  }

  private long take(long endpoint) throws Throwable {
    return (long) TAKE.invokeExact(endpoint, out.address());
  }
}
