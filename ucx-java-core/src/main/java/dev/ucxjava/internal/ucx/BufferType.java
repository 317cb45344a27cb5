package dev.ucxjava.internal.ucx;

import dev.ucxjava.internal.bindings.ucp.Ucp;
import dev.ucxjava.internal.os.NativeMemory;

/** What UCX is told about the buffer of an operation. */
public final class BufferType {
  /** Contiguous host memory, which spares UCX from asking a GPU driver. */
  public static final BufferType HOST = new BufferType(Ucp.UCP_OP_ATTR_FIELD_MEMORY_TYPE(), 0, 0);

  /** Contiguous memory of a type that UCX finds out. */
  public static final BufferType DETECT = new BufferType(0, 0, 0);

  /** An array of {@code ucp_dt_iov_t}. */
  public static final BufferType IOV = of(Ucp.UCP_DATATYPE_IOV());

  /** The fields of {@code ucp_request_param_t} that UCX is to read. */
  final int fields;

  final long datatype;
  final long registration;

  private BufferType(int fields, long datatype, long registration) {
    this.fields = fields;
    this.datatype = datatype;
    this.registration = registration;
  }

  static BufferType of(long datatype) {
    return new BufferType(Ucp.UCP_OP_ATTR_FIELD_DATATYPE(), datatype, 0);
  }

  /** Contiguous memory within that {@code ucp_mem_h}. */
  static BufferType within(long registration) {
    return new BufferType(Ucp.UCP_OP_ATTR_FIELD_MEMH(), 0, registration);
  }

  /** Copies bytes into such a buffer, which must be neither a device's nor a bounced one. */
  public void fill(long buffer, long source, long size) {
    if (equals(IOV)) {
      IoVectors.scatter(source, size, buffer);
    } else {
      NativeMemory.copy(source, buffer, size);
    }
  }
}
