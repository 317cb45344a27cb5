package dev.ucxjava.internal.ucx;

import dev.ucxjava.internal.bindings.ucp.Ucp;
import dev.ucxjava.internal.bindings.ucp.ucp_request_param_t;
import dev.ucxjava.internal.os.NativeMemory;
import org.jspecify.annotations.Nullable;

/** A worker's {@code ucp_request_param_t}s, which serve one call after the other. */
public final class RequestParameters {
  private static final long MASK = ucp_request_param_t.op_attr_mask$offset();
  private static final long FLAGS = ucp_request_param_t.flags$offset();
  private static final long CALLBACK = ucp_request_param_t.cb$offset();
  private static final long USER_DATA = ucp_request_param_t.user_data$offset();
  private static final long DATATYPE = ucp_request_param_t.datatype$offset();
  private static final long REGISTRATION = ucp_request_param_t.memh$offset();

  private static final int COMMON =
      Ucp.UCP_OP_ATTR_FIELD_CALLBACK()
          | Ucp.UCP_OP_ATTR_FIELD_USER_DATA()
          | Ucp.UCP_OP_ATTR_FIELD_FLAGS();

  /** For a send of host memory that is to be refused rather than queued. It never changes. */
  public static final long AT_ONCE = atOnce();

  private final Struct sending;
  private final Struct receiving;

  RequestParameters(long workerKey) {
    this.sending = new Struct(workerKey, Upcalls.Stubs.SENT.address());
    this.receiving = new Struct(workerKey, Upcalls.Stubs.RECEIVED.address());
  }

  public long forSending(int slot, BufferType type, int flags) {
    return sending.fill(slot, type, flags);
  }

  long forReceiving(int slot, BufferType type) {
    return receiving.fill(slot, type, 0);
  }

  void free() {
    NativeMemory.free(sending.address);
    NativeMemory.free(receiving.address);
  }

  private static long atOnce() {
    long address = allocate();
    NativeMemory.putInt(
        address + MASK,
        Ucp.UCP_OP_ATTR_FIELD_MEMORY_TYPE() | Ucp.UCP_OP_ATTR_FLAG_FORCE_IMM_CMPL());
    return address;
  }

  private static long allocate() {
    long address = NativeMemory.allocateZeroed(ucp_request_param_t.sizeof());
    // This never changes; the mask says whether UCX reads it.
    NativeMemory.putInt(
        address + ucp_request_param_t.memory_type$offset(), Ucp.UCS_MEMORY_TYPE_HOST());
    return address;
  }

  /** Remembers what it holds, as a run of like calls then need not touch native memory. */
  private static final class Struct {
    final long address = allocate();

    private final long workerKey;
    private int slot = -1;
    private @Nullable BufferType type;
    private int flags;

    Struct(long workerKey, long callback) {
      this.workerKey = workerKey;
      NativeMemory.putLong(address + CALLBACK, callback);
    }

    long fill(int slot, BufferType type, int flags) {
      if (!type.equals(this.type)) {
        describe(type);
      }
      if (slot != this.slot || flags != this.flags) {
        write(slot, flags);
      }
      return address;
    }

    private void describe(BufferType type) {
      this.type = type;
      NativeMemory.putInt(address + MASK, COMMON | type.fields);
      NativeMemory.putLong(address + DATATYPE, type.datatype);
      NativeMemory.putLong(address + REGISTRATION, type.registration);
    }

    private void write(int slot, int flags) {
      this.slot = slot;
      this.flags = flags;
      NativeMemory.putInt(address + FLAGS, flags);
      NativeMemory.putLong(address + USER_DATA, workerKey | slot);
    }
  }
}
