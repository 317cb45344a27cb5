package dev.ucxjava.internal.ucx;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.ucxjava.AtomicOperation;
import dev.ucxjava.internal.bindings.ucp.Ucp;
import dev.ucxjava.internal.bindings.ucp.ucp_request_param_t;
import dev.ucxjava.internal.os.Linkage;
import dev.ucxjava.internal.os.NativeMemory;
import dev.ucxjava.internal.ucx.abi.Signature;
import dev.ucxjava.internal.ucx.abi.Status;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/**
 * A {@code ucp_rkey_h} and its endpoint, for the thread that holds their worker. A method that
 * takes a {@code slot} returns a status or a request, and reports the request's end under that
 * slot.
 */
public final class UcpRemoteKey {
  private static final MethodHandle PUT = Signature.UCP_PUT_NBX.downcall();
  private static final MethodHandle GET = Signature.UCP_GET_NBX.downcall();
  private static final MethodHandle ATOMIC = Signature.UCP_ATOMIC_OP_NBX.downcall();

  /** UCX is not told a packed key's length, and a transport reads as much as it expects. */
  private static final int PADDING = 512;

  private static final long MASK = ucp_request_param_t.op_attr_mask$offset();
  private static final long DATATYPE = ucp_request_param_t.datatype$offset();
  private static final long REPLY_BUFFER = ucp_request_param_t.reply_buffer$offset();
  private static final int ATOMIC_FIELDS =
      Ucp.UCP_OP_ATTR_FIELD_CALLBACK()
          | Ucp.UCP_OP_ATTR_FIELD_USER_DATA()
          | Ucp.UCP_OP_ATTR_FIELD_DATATYPE()
          | Ucp.UCP_OP_ATTR_FIELD_REPLY_BUFFER();
  private static final int DATATYPE_SHIFT = Ucp.UCP_DATATYPE_SHIFT();

  private final RequestParameters parameters;

  /** Its own, as an atomic overwrites fields that the worker's remember. */
  private final RequestParameters atomicParameters;

  private final long endpoint;
  private final long handle;

  private UcpRemoteKey(UcpWorker worker, long endpoint, long handle) {
    this.parameters = worker.parameters;
    this.atomicParameters = new RequestParameters(worker.key);
    this.endpoint = endpoint;
    this.handle = handle;
  }

  /** Unpacks a key for an endpoint whose transports are settled. */
  public static UcpRemoteKey unpack(UcpWorker worker, UcpEndpoint endpoint, byte[] packed) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment bytes = arena.allocate((long) packed.length + PADDING, Long.BYTES);
      MemorySegment.copy(packed, 0, bytes, JAVA_BYTE, 0, packed.length);
      MemorySegment out = arena.allocate(ADDRESS);
      Status.check(
          "unpacking a remote key",
          Ucp.ucp_ep_rkey_unpack(MemorySegment.ofAddress(endpoint.handle()), bytes, out));
      return new UcpRemoteKey(worker, endpoint.handle(), out.get(ADDRESS, 0).address());
    }
  }

  /** Where this process has mapped that address of the peer's, or 0. */
  public long localAddress(long remote) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment out = arena.allocate(ADDRESS);
      return Ucp.ucp_rkey_ptr(MemorySegment.ofAddress(handle), remote, out) == Status.OK
          ? out.get(ADDRESS, 0).address()
          : 0;
    }
  }

  public long put(long buffer, long size, long target, BufferType type, int slot) {
    try {
      return (long)
          PUT.invokeExact(
              endpoint, buffer, size, target, handle, parameters.forSending(slot, type, 0));
    } catch (Throwable e) {
      throw Linkage.unchecked(e);
    }
  }

  public long get(long buffer, long size, long source, BufferType type, int slot) {
    try {
      return (long)
          GET.invokeExact(
              endpoint, buffer, size, source, handle, parameters.forSending(slot, type, 0));
    } catch (Throwable e) {
      throw Linkage.unchecked(e);
    }
  }

  /** Applies the value at {@code operand}, and leaves the old value at {@code reply}. */
  public long update(
      AtomicOperation operation, int width, long operand, long reply, long target, int slot) {
    int code =
        switch (operation) {
          case ADD -> Ucp.UCP_ATOMIC_OP_ADD();
          case AND -> Ucp.UCP_ATOMIC_OP_AND();
          case OR -> Ucp.UCP_ATOMIC_OP_OR();
          case XOR -> Ucp.UCP_ATOMIC_OP_XOR();
          case SWAP -> Ucp.UCP_ATOMIC_OP_SWAP();
        };
    return atomic(code, width, operand, reply, target, slot);
  }

  /** Stores the value at {@code reply} if the old one, which replaces it, is that expected. */
  public long compareAndSwap(int width, long expected, long reply, long target, int slot) {
    return atomic(Ucp.UCP_ATOMIC_OP_CSWAP(), width, expected, reply, target, slot);
  }

  /** Must come after its last request has ended, and before the worker is destroyed. */
  public void destroy() {
    Ucp.ucp_rkey_destroy(MemorySegment.ofAddress(handle));
    atomicParameters.free();
  }

  private long atomic(int code, int width, long operand, long reply, long target, int slot) {
    long request = atomicParameters.forSending(slot, BufferType.DETECT, 0);
    NativeMemory.putInt(request + MASK, ATOMIC_FIELDS);
    NativeMemory.putLong(request + DATATYPE, (long) width << DATATYPE_SHIFT);
    NativeMemory.putLong(request + REPLY_BUFFER, reply);
    try {
      return (long) ATOMIC.invokeExact(endpoint, code, operand, 1L, target, handle, request);
    } catch (Throwable e) {
      throw Linkage.unchecked(e);
    }
  }
}
