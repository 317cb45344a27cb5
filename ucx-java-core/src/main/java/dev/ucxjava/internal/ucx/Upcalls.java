package dev.ucxjava.internal.ucx;

import dev.ucxjava.internal.bindings.ucp.Ucp;
import dev.ucxjava.internal.bindings.ucp.ucp_am_recv_param;
import dev.ucxjava.internal.os.NativeMemory;
import dev.ucxjava.internal.ucx.abi.Signature;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The guard that every call from UCX into Java passes through. An exception that left an upcall
 * would end the JVM, so none does. UCX is given numbers, never objects: the callback's argument
 * holds the worker's number in its upper half, and a slot, id or listener in the lower. Numbers
 * start at 1, so a call with the argument 0 is for nobody.
 */
@SuppressWarnings({
  "UnusedMethod",
  "UnusedVariable"
}) // called through the stubs, with C's signatures
final class Upcalls {
  private static final long ATTRIBUTES = ucp_am_recv_param.recv_attr$offset();
  private static final long REPLY_ENDPOINT = ucp_am_recv_param.reply_ep$offset();
  private static final int RENDEZVOUS = Ucp.UCP_AM_RECV_ATTR_FLAG_RNDV();
  private static final int HAS_REPLY_ENDPOINT = Ucp.UCP_AM_RECV_ATTR_FIELD_REPLY_EP();
  private static final byte KEPT = (byte) Ucp.UCS_INPROGRESS();

  private static volatile @Nullable WorkerCallbacks[] workers = new WorkerCallbacks[1];

  private Upcalls() {}

  /** Returns the upper half of the arguments of that worker's callbacks. */
  static synchronized long register(WorkerCallbacks callbacks) {
    int free = Arrays.asList(workers).lastIndexOf(null);
    int number = free > 0 ? free : workers.length;
    replace(number, callbacks);
    return (long) number << 32;
  }

  static synchronized void unregister(long key) {
    replace((int) (key >>> 32), null);
  }

  private static void replace(int number, @Nullable WorkerCallbacks callbacks) {
    @Nullable WorkerCallbacks[] copy = Arrays.copyOf(workers, Math.max(workers.length, number + 1));
    copy[number] = callbacks;
    workers = copy;
  }

  private static void sent(long request, byte status, long argument) {
    try {
      if (argument != 0) {
        worker(argument).requestEnded((int) argument, status);
      }
    } catch (Throwable failure) {
      report(argument, failure);
    }
  }

  private static void received(long request, byte status, long details, long argument) {
    sent(request, status, argument);
  }

  private static byte message(
      long argument, long header, long headerSize, long data, long size, long parameters) {
    if (argument == 0) {
      return 0;
    }
    try {
      long attributes = NativeMemory.getLong(parameters + ATTRIBUTES);
      boolean rendezvous = (attributes & RENDEZVOUS) != 0;
      long reply =
          (attributes & HAS_REPLY_ENDPOINT) == 0
              ? 0
              : NativeMemory.getLong(parameters + REPLY_ENDPOINT);
      boolean kept =
          worker(argument)
              .messageArrived(
                  (int) argument, header, (int) headerSize, data, size, rendezvous, reply);
      return kept ? KEPT : 0;
    } catch (Throwable failure) {
      report(argument, failure);
      return 0;
    }
  }

  private static void failed(long argument, long endpoint, byte status) {
    try {
      if (argument != 0) {
        worker(argument).endpointFailed(endpoint, status);
      }
    } catch (Throwable failure) {
      report(argument, failure);
    }
  }

  private static void requested(long request, long argument) {
    try {
      if (argument != 0) {
        worker(argument).connectionRequested((int) argument, new UcpConnectionRequest(request));
      }
    } catch (Throwable failure) {
      report(argument, failure);
    }
  }

  private static WorkerCallbacks worker(long argument) {
    WorkerCallbacks callbacks = workers[(int) (argument >>> 32)];
    if (callbacks == null) {
      throw new IllegalStateException("callback for a worker that is gone");
    }
    return callbacks;
  }

  private static void report(long argument, Throwable failure) {
    try {
      worker(argument).callbackFailed(failure);
    } catch (Throwable expected) {
      // Nobody is left to tell, and throwing would end the JVM.
    }
  }

  /** The function pointers that UCX is given. */
  static final class Stubs {
    static final MemorySegment SENT = stub("sent", Signature.UCP_SEND_NBX_CALLBACK_T);

    /** Serves tags, active messages and streams, whose callbacks differ only in an ignored word. */
    static final MemorySegment RECEIVED = stub("received", Signature.UCP_TAG_RECV_NBX_CALLBACK_T);

    static final MemorySegment MESSAGE = stub("message", Signature.UCP_AM_RECV_CALLBACK_T);
    static final MemorySegment FAILED = stub("failed", Signature.UCP_ERR_HANDLER_CB_T);
    static final MemorySegment REQUESTED =
        stub("requested", Signature.UCP_LISTENER_CONN_CALLBACK_T);

    private Stubs() {}

    private static MemorySegment stub(String method, Signature signature) {
      return signature.upcall(MethodHandles.lookup(), method);
    }
  }
}
