package dev.ucxjava.bench.side;

import dev.ucxjava.internal.bindings.ucp.Ucp;
import dev.ucxjava.internal.bindings.ucp.ucp_request_param_t;
import dev.ucxjava.internal.os.Linkage;
import dev.ucxjava.internal.ucx.Lanes;
import dev.ucxjava.internal.ucx.abi.Signature;
import dev.ucxjava.internal.ucx.abi.Status;
import java.lang.foreign.Arena;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.Base64;

/**
 * The least that Java can do: critical downcalls on raw addresses, with no callback, check or
 * clean-up. It shows what FFM itself costs.
 */
final class BareSide extends PolledSide {
  private static final long EXACT = -1;

  private final BareWorker owner = new BareWorker();
  private final long worker = owner.handle();
  private final long noParameters = ucp_request_param_t.allocate(Arena.global()).address();
  private final boolean detectFailure;
  private final Requests sends = new Requests();
  private final Requests receives = new Requests();
  private NativeBuffers buffers = new NativeBuffers(0);
  private long endpoint;

  BareSide(Workload workload) {
    super(workload);
    detectFailure = workload.detectFailure();
  }

  @Override
  public String offer() {
    return Base64.getEncoder().encodeToString(owner.address());
  }

  @Override
  public void connect(String offer) {
    endpoint = owner.connect(Base64.getDecoder().decode(offer), detectFailure);
  }

  @Override
  public String transport() {
    return Transports.describe(Lanes.of(endpoint));
  }

  @Override
  public void prepare(long size) {
    buffers.close();
    buffers = new NativeBuffers(size);
  }

  @Override
  MemorySegment out() {
    return buffers.out;
  }

  @Override
  MemorySegment in() {
    return buffers.in;
  }

  @Override
  void postSend() {
    try {
      long out = buffers.out.address();
      sends.add((long) Calls.SEND.invokeExact(endpoint, out, buffers.size, TAG, noParameters));
    } catch (Throwable e) {
      throw Linkage.unchecked(e);
    }
  }

  @Override
  void postReceive() {
    try {
      long in = buffers.in.address();
      receives.add(
          (long) Calls.RECEIVE.invokeExact(worker, in, buffers.size, TAG, EXACT, noParameters));
    } catch (Throwable e) {
      throw Linkage.unchecked(e);
    }
  }

  @Override
  void awaitSends(int unfinished) {
    sends.await(unfinished);
  }

  @Override
  void awaitReceives(int unfinished) {
    receives.await(unfinished);
  }

  @Override
  public void check() {
    buffers.check();
  }

  @Override
  public void close() {
    buffers.close();
  }

  /** The unfinished requests of one direction, oldest first. */
  private final class Requests {
    private final long[] ring =
        new long[Integer.highestOneBit(Math.max(workload.window(), workload.posted())) * 2];
    private int added;
    private int ended;

    void add(long result) {
      if (Status.isRequest(result)) {
        ring[added++ & (ring.length - 1)] = result;
      } else {
        Status.check("posting", (int) result);
      }
    }

    void await(int unfinished) {
      try {
        while (added - ended > unfinished) {
          long request = ring[ended & (ring.length - 1)];
          byte status = (byte) Calls.STATUS.invokeExact(request);
          if (status == Calls.IN_PROGRESS) {
            int _ = (int) Calls.PROGRESS.invokeExact(worker);
          } else {
            Status.check("a request", status);
            Calls.FREE.invokeExact(request);
            ended++;
          }
        }
      } catch (Throwable e) {
        throw Linkage.unchecked(e);
      }
    }
  }

  /** In a class of their own, so that they are linked after UCX is loaded. */
  private static final class Calls {
    static final Linker.Option CRITICAL = Linker.Option.critical(false);
    static final int IN_PROGRESS = Ucp.UCS_INPROGRESS();
    static final MethodHandle SEND = Signature.UCP_TAG_SEND_NBX.downcall(CRITICAL);
    static final MethodHandle RECEIVE = Signature.UCP_TAG_RECV_NBX.downcall(CRITICAL);
    static final MethodHandle PROGRESS = Signature.UCP_WORKER_PROGRESS.downcall(CRITICAL);
    static final MethodHandle STATUS = Signature.UCP_REQUEST_CHECK_STATUS.downcall(CRITICAL);
    static final MethodHandle FREE = Signature.UCP_REQUEST_FREE.downcall(CRITICAL);
  }
}
