package dev.ucxjava.internal.ucx;

import dev.ucxjava.internal.bindings.ucp.Ucp;
import dev.ucxjava.internal.bindings.ucp.ucp_conn_request_attr;
import dev.ucxjava.internal.os.SocketAddresses;
import dev.ucxjava.internal.ucx.abi.Status;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/** A {@code ucp_conn_request_h}, valid until it is accepted or rejected. */
public final class UcpConnectionRequest {
  private final long handle;

  UcpConnectionRequest(long handle) {
    this.handle = handle;
  }

  /** The client's address, if known. Safe whatever the client sent. */
  public @Nullable InetSocketAddress clientAddress() {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment attributes = ucp_conn_request_attr.allocate(arena);
      ucp_conn_request_attr.field_mask(attributes, Ucp.UCP_CONN_REQUEST_ATTR_FIELD_CLIENT_ADDR());
      return Ucp.ucp_conn_request_query(handle(), attributes) == Status.OK
          ? SocketAddresses.read(ucp_conn_request_attr.client_address(attributes))
          : null;
    }
  }

  MemorySegment handle() {
    return MemorySegment.ofAddress(handle);
  }
}
