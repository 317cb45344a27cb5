package dev.ucxjava.internal.ucx.quirks;

import dev.ucxjava.internal.bindings.ucp.Ucp;
import dev.ucxjava.internal.bindings.ucp.ucp_params;
import dev.ucxjava.internal.os.NativeMemory;
import dev.ucxjava.internal.ucx.abi.Signature;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;

/**
 * Zeroes each request as UCX adds it to its pool. UCX leaves the datatype of an emulated put's
 * acknowledgement unset, and if the peer dies while that waits, follows whatever the heap held. It
 * is for every version, up to 1.22 at least.
 */
public final class FreshRequests {

  /** The same for all contexts, and known before the first has a worker. */
  private static volatile long size;

  private static final class Stub {
    static final MemorySegment CLEAR =
        Signature.UCP_REQUEST_INIT_CALLBACK_T.upcall(MethodHandles.lookup(), "clear");
  }

  private FreshRequests() {}

  public static void askFor(MemorySegment parameters) {
    long fields = ucp_params.field_mask(parameters);
    ucp_params.field_mask(parameters, fields | Ucp.UCP_PARAM_FIELD_REQUEST_INIT());
    ucp_params.request_init(parameters, Stub.CLEAR);
  }

  public static void haveSize(long bytes) {
    size = bytes;
  }

  /** UCX's part of a request lies below the address that it passes. */
  @SuppressWarnings("UnusedMethod") // called through the stub
  private static void clear(long request) {
    try {
      NativeMemory.ALL.asSlice(request - size, size).fill((byte) 0);
    } catch (Throwable expected) {
      // The request is then as UCX would have left it, and throwing would end the JVM.
    }
  }
}
