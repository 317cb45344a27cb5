package dev.ucxjava.internal.ucx;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.ucxjava.Delivery;
import dev.ucxjava.Transport;
import dev.ucxjava.internal.bindings.ucp.Ucp;
import dev.ucxjava.internal.bindings.ucp.ucp_ep_attr;
import dev.ucxjava.internal.bindings.ucp.ucp_ep_params;
import dev.ucxjava.internal.bindings.ucp.ucp_err_handler;
import dev.ucxjava.internal.os.SocketAddresses;
import dev.ucxjava.internal.ucx.abi.Status;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A {@code ucp_ep_h}, for the thread that holds its worker. A method that takes a {@code slot}
 * returns a status or a request, and reports the request's end under that slot.
 */
public final class UcpEndpoint {
  private final RequestParameters parameters;
  private final long handle;

  private UcpEndpoint(UcpWorker worker, long handle) {
    this.parameters = worker.parameters;
    this.handle = handle;
  }

  /** Starts to connect to a listener. Success and failure both show later. */
  public static UcpEndpoint connect(
      UcpWorker worker,
      InetSocketAddress address,
      @Nullable InetSocketAddress from,
      boolean detectFailure) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment parameters = ucp_ep_params.allocate(arena);
      ucp_ep_params.field_mask(
          parameters,
          Ucp.UCP_EP_PARAM_FIELD_SOCK_ADDR()
              | Ucp.UCP_EP_PARAM_FIELD_FLAGS()
              | (from == null ? 0 : Ucp.UCP_EP_PARAM_FIELD_LOCAL_SOCK_ADDR()));
      if (from != null) {
        SocketAddresses.write(from, ucp_ep_params.local_sockaddr(parameters), arena);
      }
      ucp_ep_params.flags(parameters, Ucp.UCP_EP_PARAMS_FLAGS_CLIENT_SERVER());
      SocketAddresses.write(address, ucp_ep_params.sockaddr(parameters), arena);
      return create(worker, parameters, detectFailure, arena);
    }
  }

  /** Makes an endpoint to the worker with that address, which UCX trusts blindly. */
  public static UcpEndpoint toWorker(UcpWorker worker, byte[] address, boolean detectFailure) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment parameters = ucp_ep_params.allocate(arena);
      ucp_ep_params.field_mask(parameters, Ucp.UCP_EP_PARAM_FIELD_REMOTE_ADDRESS());
      ucp_ep_params.address(parameters, arena.allocateFrom(JAVA_BYTE, address));
      return create(worker, parameters, detectFailure, arena);
    }
  }

  /** Accepts a client. That uses the request up, even if it throws. */
  public static UcpEndpoint accept(
      UcpWorker worker, UcpConnectionRequest request, boolean detectFailure) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment parameters = ucp_ep_params.allocate(arena);
      ucp_ep_params.field_mask(parameters, Ucp.UCP_EP_PARAM_FIELD_CONN_REQUEST());
      ucp_ep_params.conn_request(parameters, request.handle());
      return create(worker, parameters, detectFailure, arena);
    }
  }

  private static UcpEndpoint create(
      UcpWorker worker, MemorySegment parameters, boolean detectFailure, Arena arena) {
    ucp_ep_params.field_mask(
        parameters,
        ucp_ep_params.field_mask(parameters)
            | Ucp.UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE()
            | Ucp.UCP_EP_PARAM_FIELD_ERR_HANDLER());
    ucp_ep_params.err_mode(
        parameters,
        detectFailure ? Ucp.UCP_ERR_HANDLING_MODE_PEER() : Ucp.UCP_ERR_HANDLING_MODE_NONE());
    MemorySegment handler = ucp_ep_params.err_handler(parameters);
    ucp_err_handler.cb(handler, Upcalls.Stubs.FAILED);
    ucp_err_handler.arg(handler, MemorySegment.ofAddress(worker.key));
    MemorySegment out = arena.allocate(ADDRESS);
    Status.check("creating an endpoint", Ucp.ucp_ep_create(worker.handle, parameters, out));
    return new UcpEndpoint(worker, out.get(ADDRESS, 0).address());
  }

  /** The flags of {@code ucp_am_send_nbx}. */
  public static int messageFlags(Delivery delivery, boolean nameSender) {
    int protocol =
        delivery == Delivery.EAGER
            ? Ucp.UCP_AM_SEND_FLAG_EAGER()
            : delivery == Delivery.RENDEZVOUS ? Ucp.UCP_AM_SEND_FLAG_RNDV() : 0;
    return protocol | (nameSender ? Ucp.UCP_AM_SEND_FLAG_REPLY() : 0);
  }

  /** The number by which callbacks name this endpoint. */
  public long handle() {
    return handle;
  }

  public long flush(int slot) {
    return Ucp.ucp_ep_flush_nbx(pointer(), withoutBuffer(slot, 0)).address();
  }

  /**
   * Closes the endpoint, after which only the request may be used. A forced close is prompt but
   * needs failure detection; the other kind waits for the peer and cannot be hurried afterwards.
   */
  public long close(boolean force, int slot) {
    int flags = force ? Ucp.UCP_EP_CLOSE_FLAG_FORCE() : 0;
    return Ucp.ucp_ep_close_nbx(pointer(), withoutBuffer(slot, flags)).address();
  }

  /** The transports that carry data, the one for messages first. */
  public List<Transport> transports() {
    return Lanes.of(handle);
  }

  /** This side's address, if the endpoint was made through a listener and is connected. */
  public @Nullable InetSocketAddress localAddress() {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment attributes = ucp_ep_attr.allocate(arena);
      ucp_ep_attr.field_mask(attributes, Ucp.UCP_EP_ATTR_FIELD_LOCAL_SOCKADDR());
      return Ucp.ucp_ep_query(pointer(), attributes) == Status.OK
          ? SocketAddresses.read(ucp_ep_attr.local_sockaddr(attributes))
          : null;
    }
  }

  private MemorySegment pointer() {
    return MemorySegment.ofAddress(handle);
  }

  private MemorySegment withoutBuffer(int slot, int flags) {
    return MemorySegment.ofAddress(parameters.forSending(slot, BufferType.DETECT, flags));
  }
}
