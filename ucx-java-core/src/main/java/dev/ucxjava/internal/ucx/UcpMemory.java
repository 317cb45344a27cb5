package dev.ucxjava.internal.ucx;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ucxjava.UcxException;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.bindings.ucp.Ucp;
import dev.ucxjava.internal.bindings.ucp.ucp_mem_attr;
import dev.ucxjava.internal.bindings.ucp.ucp_mem_map_params;
import dev.ucxjava.internal.os.LockLimit;
import dev.ucxjava.internal.ucx.abi.Status;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;

/** A {@code ucp_mem_h}, which keeps its context alive. For any thread. */
public final class UcpMemory {
  private final UcpContext context;
  private final MemorySegment contextHandle;
  private final MemorySegment handle;
  private final long size;

  private UcpMemory(
      UcpContext context, MemorySegment contextHandle, MemorySegment handle, long size) {
    this.size = size;
    this.context = context;
    this.contextHandle = contextHandle;
    this.handle = handle;
  }

  /** Registers memory or, if the address is 0, has UCX allocate it where peers reach it best. */
  public static UcpMemory map(UcpContext context, long address, long size, boolean readOnly) {
    MemorySegment contextHandle = context.retain();
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment parameters = ucp_mem_map_params.allocate(arena);
      ucp_mem_map_params.field_mask(
          parameters,
          Ucp.UCP_MEM_MAP_PARAM_FIELD_ADDRESS()
              | Ucp.UCP_MEM_MAP_PARAM_FIELD_LENGTH()
              | Ucp.UCP_MEM_MAP_PARAM_FIELD_FLAGS()
              | (readOnly ? Ucp.UCP_MEM_MAP_PARAM_FIELD_PROT() : 0));
      ucp_mem_map_params.address(parameters, MemorySegment.ofAddress(address));
      ucp_mem_map_params.length(parameters, size);
      ucp_mem_map_params.flags(parameters, address == 0 ? Ucp.UCP_MEM_MAP_ALLOCATE() : 0);
      ucp_mem_map_params.prot(
          parameters, Ucp.UCP_MEM_MAP_PROT_LOCAL_READ() | Ucp.UCP_MEM_MAP_PROT_REMOTE_READ());
      MemorySegment out = arena.allocate(ADDRESS);
      List<String> errors = new ArrayList<>();
      int status =
          NativeLog.withholding(
              errors, () -> (int) Ucp.ucp_mem_map(contextHandle, parameters, out));
      if (status != Status.OK) {
        throw refusal(address, size, status, errors);
      }
      return new UcpMemory(context, contextHandle, out.get(ADDRESS, 0), size);
    } catch (RuntimeException e) {
      context.release();
      throw e;
    }
  }

  /** Whether the memory at that address is of a sort that can be registered. */
  public static boolean canMap(UcpContext context, long address) {
    try {
      map(context, address, 1, false).unmap();
      return true;
    } catch (UcxException e) {
      return false;
    }
  }

  /** What to give UCX with an address in this memory, so that it registers nothing itself. */
  public BufferType bufferType() {
    return BufferType.within(handle.address());
  }

  /** Where the mapping starts. For registered memory that may be before the address given. */
  public long address() {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment attributes = ucp_mem_attr.allocate(arena);
      ucp_mem_attr.field_mask(attributes, Ucp.UCP_MEM_ATTR_FIELD_ADDRESS());
      Status.check("querying a region", Ucp.ucp_mem_query(handle, attributes));
      return ucp_mem_attr.address(attributes).address();
    }
  }

  public byte[] packKey() {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment out = arena.allocate(ADDRESS);
      MemorySegment size = arena.allocate(JAVA_LONG);
      Status.check("packing a remote key", Ucp.ucp_rkey_pack(contextHandle, handle, out, size));
      MemorySegment packed = out.get(ADDRESS, 0).reinterpret(size.get(JAVA_LONG, 0));
      byte[] bytes = packed.toArray(JAVA_BYTE);
      Ucp.ucp_rkey_buffer_release(packed);
      return bytes;
    }
  }

  public void unmap() {
    Ucp.ucp_mem_unmap(contextHandle, handle);
    if (size > Math.max(1, LockLimit.OF_PROCESS.share())) {
      trimCache();
    }
    context.release();
  }

  /** UCX keeps the memory locked, however much it is, until it next registers something new. */
  private void trimCache() {
    try {
      map(context, 0, 1, false).unmap();
    } catch (UcxException | IllegalStateException expected) {
      // The next registration that succeeds does it.
    }
  }

  /** UCX gives one status for every cause, and the kernel's reason only in its log. */
  private static UcxException refusal(long address, long size, int status, List<String> errors) {
    String reason = errors.isEmpty() ? Status.describe(status) : errors.getFirst();
    boolean badPages = address != 0 && (errors.isEmpty() || reason.contains("Bad address"));
    return new UcxException(
        (address == 0 ? "allocating and registering " : "registering ")
            + size
            + " bytes failed ("
            + reason
            + "): "
            + (badPages
                ? "an RDMA adapter takes no read-only memory and few shared mappings of files,"
                    + " unlike memory from Context.allocate or newArena; "
                : "")
            + (address == 0 && !LockLimit.OF_PROCESS.isFinite()
                ? "the process is out of memory"
                : LockLimit.OF_PROCESS.describe()),
        UcxStatus.of(status));
  }
}
