package dev.ucxjava.internal.ucx;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ucxjava.internal.bindings.ucp.Ucp;
import dev.ucxjava.internal.bindings.ucp.ucp_mem_attr;
import dev.ucxjava.internal.bindings.ucp.ucp_mem_map_params;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** A {@code ucp_mem_h}, which keeps its context alive. For any thread. */
public final class UcpMemory {
  private final UcpContext context;
  private final MemorySegment contextHandle;
  private final MemorySegment handle;

  private UcpMemory(UcpContext context, MemorySegment contextHandle, MemorySegment handle) {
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
      Status.check(
          (address == 0 ? "allocating" : "registering") + " a region of " + size + " bytes",
          Ucp.ucp_mem_map(contextHandle, parameters, out));
      return new UcpMemory(context, contextHandle, out.get(ADDRESS, 0));
    } catch (RuntimeException e) {
      context.release();
      throw e;
    }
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
    context.release();
  }
}
