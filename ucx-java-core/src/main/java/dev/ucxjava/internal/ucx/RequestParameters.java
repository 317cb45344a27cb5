package dev.ucxjava.internal.ucx;

import dev.ucxjava.internal.bindings.ucp.Ucp;
import dev.ucxjava.internal.bindings.ucp.ucp_request_param_t;

/** A worker's one {@code ucp_request_param_t}, filled in anew for each call. */
final class RequestParameters {
  private static final long MASK = ucp_request_param_t.op_attr_mask$offset();
  private static final long FLAGS = ucp_request_param_t.flags$offset();
  private static final long CALLBACK = ucp_request_param_t.cb$offset();
  private static final long USER_DATA = ucp_request_param_t.user_data$offset();

  private static final int COMMON =
      Ucp.UCP_OP_ATTR_FIELD_CALLBACK()
          | Ucp.UCP_OP_ATTR_FIELD_USER_DATA()
          | Ucp.UCP_OP_ATTR_FIELD_FLAGS();
  private static final int HOST = COMMON | Ucp.UCP_OP_ATTR_FIELD_MEMORY_TYPE();
  private static final int IOV = COMMON | Ucp.UCP_OP_ATTR_FIELD_DATATYPE();
  private static final long SENT = Upcalls.SENT.address();
  private static final long RECEIVED = Upcalls.RECEIVED.address();

  private final long address = NativeMemory.allocateZeroed(ucp_request_param_t.sizeof());
  private final long workerKey;

  RequestParameters(long workerKey) {
    this.workerKey = workerKey;
    // These two never change; the mask says whether UCX reads them.
    NativeMemory.putInt(
        address + ucp_request_param_t.memory_type$offset(), Ucp.UCS_MEMORY_TYPE_HOST());
    NativeMemory.putLong(address + ucp_request_param_t.datatype$offset(), Ucp.UCP_DATATYPE_IOV());
  }

  long forSending(int slot, BufferType type, int flags) {
    return fill(slot, type, flags, SENT);
  }

  long forReceiving(int slot, BufferType type) {
    return fill(slot, type, 0, RECEIVED);
  }

  void free() {
    NativeMemory.free(address);
  }

  private long fill(int slot, BufferType type, int flags, long callback) {
    int mask = type == BufferType.HOST ? HOST : type == BufferType.IOV ? IOV : COMMON;
    NativeMemory.putInt(address + MASK, mask);
    NativeMemory.putInt(address + FLAGS, flags);
    NativeMemory.putLong(address + CALLBACK, callback);
    NativeMemory.putLong(address + USER_DATA, workerKey | slot);
    return address;
  }
}
