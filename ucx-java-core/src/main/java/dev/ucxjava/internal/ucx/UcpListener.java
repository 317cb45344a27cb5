package dev.ucxjava.internal.ucx;

import static java.lang.foreign.ValueLayout.ADDRESS;

import dev.ucxjava.AddressInUseException;
import dev.ucxjava.UcxException;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.bindings.libc.Libc;
import dev.ucxjava.internal.bindings.ucp.Ucp;
import dev.ucxjava.internal.bindings.ucp.ucp_listener_attr;
import dev.ucxjava.internal.bindings.ucp.ucp_listener_conn_handler;
import dev.ucxjava.internal.bindings.ucp.ucp_listener_params;
import dev.ucxjava.internal.os.ListeningSockets;
import dev.ucxjava.internal.os.SocketAddresses;
import dev.ucxjava.internal.ucx.abi.Status;
import dev.ucxjava.internal.ucx.quirks.ListenerSides;
import dev.ucxjava.internal.ucx.quirks.UnheardClients;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.OptionalInt;

/** A {@code ucp_listener_h}, for the thread that holds its worker. */
public final class UcpListener {
  private final MemorySegment handle;
  private final MemorySegment worker;
  private final InetSocketAddress localAddress;

  private boolean quiet;

  /** The listening socket, once it has been taken from UCX. */
  private volatile OptionalInt socket = OptionalInt.empty();

  private UcpListener(MemorySegment handle, MemorySegment worker) {
    this.handle = handle;
    this.worker = worker;
    this.localAddress = queryAddress(handle);
  }

  /** Binds the address; connection requests are reported under {@code number}. */
  public static UcpListener bind(UcpWorker worker, InetSocketAddress address, int number) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment parameters = ucp_listener_params.allocate(arena);
      ucp_listener_params.field_mask(
          parameters,
          Ucp.UCP_LISTENER_PARAM_FIELD_SOCK_ADDR() | Ucp.UCP_LISTENER_PARAM_FIELD_CONN_HANDLER());
      SocketAddresses.write(address, ucp_listener_params.sockaddr(parameters), arena);
      MemorySegment handler = ucp_listener_params.conn_handler(parameters);
      ucp_listener_conn_handler.cb(handler, Upcalls.Stubs.REQUESTED);
      ucp_listener_conn_handler.arg(handler, MemorySegment.ofAddress(worker.key | number));
      MemorySegment out = arena.allocate(ADDRESS);
      int status = Ucp.ucp_listener_create(worker.handle, parameters, out);
      if (status != Status.OK) {
        throw failure("cannot listen on " + SocketAddresses.format(address), status);
      }
      return new UcpListener(out.get(ADDRESS, 0), worker.handle);
    }
  }

  private static UcxException failure(String what, int status) {
    return UcxStatus.of(status) == UcxStatus.BUSY
        ? new AddressInUseException(what + ": the address is in use")
        : new UcxException(
            what
                + ": "
                + Status.describe(status)
                + "; is it an address of this host, and may this user bind the port?",
            UcxStatus.of(status));
  }

  public InetSocketAddress localAddress() {
    return localAddress;
  }

  private static InetSocketAddress queryAddress(MemorySegment handle) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment attributes = ucp_listener_attr.allocate(arena);
      ucp_listener_attr.field_mask(attributes, Ucp.UCP_LISTENER_ATTR_FIELD_SOCKADDR());
      Status.check("querying the listener", Ucp.ucp_listener_query(handle, attributes));
      return SocketAddresses.read(ucp_listener_attr.sockaddr(attributes));
    }
  }

  public void reject(UcpConnectionRequest request) {
    Ucp.ucp_listener_reject(handle, request.handle());
  }

  /**
   * Has UCX accept no more sockets, and waits up to a second until it has heard those that it has.
   * For any thread, while the worker goes on; only the first call does anything.
   */
  public synchronized void quiesce() {
    if (quiet) {
      return;
    }
    quiet = true;
    OptionalInt found = ListeningSockets.boundTo(localAddress);
    if (found.isPresent() && Ucp.ucs_async_remove_handler(found.getAsInt(), 1) == Status.OK) {
      socket = found;
      UnheardClients.settle(localAddress);
    }
  }

  /**
   * Frees the port, after {@link #quiesce()}. Each request that it reported must have been accepted
   * or rejected.
   *
   * <p>A socket that was accepted outlives a destroyed listener, and UCX follows the freed pointer
   * when its request comes in. So only the listening socket is closed, and UCX's few hundred bytes
   * are never freed. Where the RDMA connection manager listens too, only the TCP side is kept so.
   * It may then still report requests, which must be rejected.
   */
  public void close() {
    boolean socketClosed = socket.isPresent();
    socket.ifPresent(Libc::close);
    ListenerSides sides = ListenerSides.of(handle, worker);
    if (sides != null) {
      sides.rejectNewcomers();
      if (socketClosed) {
        sides.spareTcp();
      }
    } else if (socketClosed) {
      return;
    }
    Ucp.ucp_listener_destroy(handle);
  }
}
