package dev.ucxjava.internal.ucx;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ucxjava.UcxException;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.bindings.ucp.Ucp;
import dev.ucxjava.internal.bindings.ucp.ucp_am_handler_param;
import dev.ucxjava.internal.bindings.ucp.ucp_request_attr_t;
import dev.ucxjava.internal.bindings.ucp.ucp_tag_recv_info;
import dev.ucxjava.internal.bindings.ucp.ucp_worker_attr;
import dev.ucxjava.internal.bindings.ucp.ucp_worker_params;
import dev.ucxjava.internal.loader.UcxLibrary;
import dev.ucxjava.internal.os.Linkage;
import dev.ucxjava.internal.os.NativeMemory;
import dev.ucxjava.internal.ucx.abi.Signature;
import dev.ucxjava.internal.ucx.abi.Status;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;

/**
 * A {@code ucp_worker_h}, for one thread at a time. A method that takes a {@code slot} returns a
 * status or a request, and reports the request's end under that slot.
 */
public final class UcpWorker {
  private static final MethodHandle PROGRESS = Signature.UCP_WORKER_PROGRESS.downcall();

  /** Critical, as it only unlinks a list entry: it cannot block, log or call back. */
  private static final MethodHandle PROBE =
      Signature.UCP_TAG_PROBE_NB.downcall(Linker.Option.critical(false));

  private static final MethodHandle RECEIVE_TAGGED = Signature.UCP_TAG_MSG_RECV_NBX.downcall();
  private static final MethodHandle RECEIVE_BODY = Signature.UCP_AM_RECV_DATA_NBX.downcall();
  private static final MethodHandle DROP_BODY = Signature.UCP_AM_DATA_RELEASE.downcall();
  private static final MethodHandle FREE_REQUEST = Signature.UCP_REQUEST_FREE.downcall();
  private static final long PROBED_TAG = ucp_tag_recv_info.sender_tag$offset();
  private static final long PROBED_SIZE = ucp_tag_recv_info.length$offset();
  private static final int LONGEST_DESCRIPTION = 512;

  final MemorySegment handle;
  final long key;
  final RequestParameters parameters;

  private final UcpContext context;
  private final long address;
  private final long probed = NativeMemory.allocateZeroed(ucp_tag_recv_info.sizeof());
  private final EventDescriptor events;

  private final Runnable giveRoomBack;

  private UcpWorker(
      UcpContext context, MemorySegment handle, WorkerCallbacks callbacks, Runnable giveRoomBack) {
    this.giveRoomBack = giveRoomBack;
    this.context = context;
    this.handle = handle;
    this.address = handle.address();
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment descriptor = arena.allocate(JAVA_INT);
      Status.check(
          "getting the worker's event descriptor", Ucp.ucp_worker_get_efd(handle, descriptor));
      this.events = new EventDescriptor(handle, descriptor.get(JAVA_INT, 0));
    }

    this.key = Upcalls.register(callbacks);
    this.parameters = new RequestParameters(key);
  }

  public static UcpWorker create(UcpContext context, WorkerCallbacks callbacks) {
    MemorySegment contextHandle = context.retain();
    Runnable giveRoomBack = () -> {};
    try (Arena arena = Arena.ofConfined()) {
      giveRoomBack = LockedRoom.reserve(context);
      MemorySegment parameters = ucp_worker_params.allocate(arena);
      ucp_worker_params.field_mask(
          parameters,
          Ucp.UCP_WORKER_PARAM_FIELD_THREAD_MODE() | Ucp.UCP_WORKER_PARAM_FIELD_FLAGS());
      ucp_worker_params.thread_mode(parameters, Ucp.UCS_THREAD_MODE_SERIALIZED());
      // UCX never ends the receive of a message whose sender died halfway; we count those
      // ourselves.
      ucp_worker_params.flags(parameters, Ucp.UCP_WORKER_FLAG_IGNORE_REQUEST_LEAK());

      MemorySegment out = arena.allocate(ADDRESS);
      Status.check(
          "creating a worker",
          WorkerRoom.admit(
              context,
              () -> UcxLibrary.inCLocale(() -> create(context, contextHandle, parameters, out))));
      return new UcpWorker(context, out.get(ADDRESS, 0), callbacks, giveRoomBack);
    } catch (RuntimeException e) {
      giveRoomBack.run();
      context.release();
      throw e;
    }
  }

  private static int create(
      UcpContext context, MemorySegment handle, MemorySegment parameters, MemorySegment out) {
    // A transport checks its options only as a worker opens it.
    return Refusals.explain(
        context.configuration(),
        () -> Ucp.ucp_worker_create(handle, parameters, out),
        reason ->
            new UcxException(
                "creating a worker failed, as " + reason, UcxStatus.INVALID_PARAMETER));
  }

  public RequestParameters parameters() {
    return parameters;
  }

  public EventDescriptor events() {
    return events;
  }

  /** Lets UCX work, and call back. Returns whether it did anything. */
  public boolean progress() {
    try {
      return (int) PROGRESS.invokeExact(address) != 0;
    } catch (Throwable e) {
      throw Linkage.unchecked(e);
    }
  }

  /** Takes the oldest tag message out of UCX's queue, and returns its handle, or 0. */
  public long probe() {
    try {
      return (long) PROBE.invokeExact(address, 0L, 0L, 1, probed);
    } catch (Throwable e) {
      throw Linkage.unchecked(e);
    }
  }

  public long probedTag() {
    return NativeMemory.getLong(probed + PROBED_TAG);
  }

  public long probedSize() {
    return NativeMemory.getLong(probed + PROBED_SIZE);
  }

  /** Receives a probed message. */
  public long receiveTagged(long message, long buffer, long count, BufferType type, int slot) {
    try {
      return (long)
          RECEIVE_TAGGED.invokeExact(
              address, buffer, count, message, parameters.forReceiving(slot, type));
    } catch (Throwable e) {
      throw Linkage.unchecked(e);
    }
  }

  /** Fetches the body of an active message that came by rendezvous. */
  public long fetchBody(long descriptor, long buffer, long count, BufferType type, int slot) {
    try {
      return (long)
          RECEIVE_BODY.invokeExact(
              address, descriptor, buffer, count, parameters.forReceiving(slot, type));
    } catch (Throwable e) {
      throw Linkage.unchecked(e);
    }
  }

  /** Copies the body of an eager active message, and gives it back to UCX. Returns a status. */
  public long copyBody(long data, long size, long buffer, long count, BufferType type) {
    if (type.equals(BufferType.DETECT) && copiesBodiesToDevices()) {
      return fetchBody(data, buffer, count, type, 0);
    }
    type.fill(buffer, data, size);
    dropBody(data);
    return Status.OK;
  }

  /** Before 1.22, UCX leaks or wrongly frees a kept eager body that it is asked to copy. */
  public boolean copiesBodiesToDevices() {
    return context.version().atLeast(1, 22);
  }

  /** Gives a kept body or rendezvous descriptor back to UCX. */
  public void dropBody(long data) {
    try {
      DROP_BODY.invokeExact(address, data);
    } catch (Throwable e) {
      throw Linkage.unchecked(e);
    }
  }

  /** UCX's words for a request that it has not been given back: for a send, its protocol. */
  public String describeRequest(long request) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment text = arena.allocate(LONGEST_DESCRIPTION);
      MemorySegment attributes = ucp_request_attr_t.allocate(arena);
      ucp_request_attr_t.field_mask(
          attributes,
          Ucp.UCP_REQUEST_ATTR_FIELD_INFO_STRING() | Ucp.UCP_REQUEST_ATTR_FIELD_INFO_STRING_SIZE());
      ucp_request_attr_t.debug_string(attributes, text);
      ucp_request_attr_t.debug_string_size(attributes, LONGEST_DESCRIPTION - 1);
      Ucp.ucp_request_query(MemorySegment.ofAddress(request), attributes);
      // What comes before the brace are the request's internal flags.
      String description = text.getString(0);
      return description.substring(description.indexOf('}') + 1).strip();
    }
  }

  /** Gives a request back to UCX. An unfinished one goes on, but reports nothing. */
  public void freeRequest(long request) {
    try {
      FREE_REQUEST.invokeExact(request);
    } catch (Throwable e) {
      throw Linkage.unchecked(e);
    }
  }

  /** Has active messages with that id reported from now on, with bodies that may be kept or not. */
  public void acceptMessages(int id, boolean keepable) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment handler = ucp_am_handler_param.allocate(arena);
      ucp_am_handler_param.field_mask(
          handler,
          Ucp.UCP_AM_HANDLER_PARAM_FIELD_ID()
              | Ucp.UCP_AM_HANDLER_PARAM_FIELD_FLAGS()
              | Ucp.UCP_AM_HANDLER_PARAM_FIELD_CB()
              | Ucp.UCP_AM_HANDLER_PARAM_FIELD_ARG());
      ucp_am_handler_param.id(handler, id);
      ucp_am_handler_param.flags(
          handler,
          Ucp.UCP_AM_FLAG_WHOLE_MSG() | (keepable ? Ucp.UCP_AM_FLAG_PERSISTENT_DATA() : 0));
      ucp_am_handler_param.cb(handler, Upcalls.Stubs.MESSAGE);
      ucp_am_handler_param.arg(handler, MemorySegment.ofAddress(key | id));
      Status.check(
          "registering active message id " + id,
          Ucp.ucp_worker_set_am_recv_handler(this.handle, handler));
    }
  }

  /** The largest header of an active message; UCX's release builds crash on a larger one. */
  public long maxHeaderSize() {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment attributes = ucp_worker_attr.allocate(arena);
      ucp_worker_attr.field_mask(attributes, Ucp.UCP_WORKER_ATTR_FIELD_MAX_AM_HEADER());
      Status.check("querying the worker", Ucp.ucp_worker_query(handle, attributes));
      return ucp_worker_attr.max_am_header(attributes);
    }
  }

  /** The bytes by which other workers can make an endpoint to this one. */
  public byte[] address() {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment attributes = ucp_worker_attr.allocate(arena);
      ucp_worker_attr.field_mask(attributes, Ucp.UCP_WORKER_ATTR_FIELD_ADDRESS());
      Status.check("getting the worker's address", Ucp.ucp_worker_query(handle, attributes));
      MemorySegment packed = ucp_worker_attr.address(attributes);
      byte[] bytes =
          packed.reinterpret(ucp_worker_attr.address_length(attributes)).toArray(JAVA_BYTE);
      Ucp.ucp_worker_release_address(handle, packed);
      return bytes;
    }
  }

  /**
   * Returns once UCX's own thread has finished what it is doing for this worker. No public call
   * takes that thread's lock and does nothing else; this one only lists the endpoints.
   */
  public void awaitBackgroundThread() {
    MemorySegment refresh = SymbolLookup.loaderLookup().find("ucp_worker_vfs_refresh").orElse(null);
    try {
      if (refresh != null) {
        Linker.nativeLinker()
            .downcallHandle(refresh, FunctionDescriptor.ofVoid(JAVA_LONG))
            .invokeExact(address);
      }
    } catch (Throwable e) {
      throw Linkage.unchecked(e);
    }
  }

  /** Destroys the worker. Its listeners must be closed, and its requests freed. */
  public void destroy() {
    events.close();
    Ucp.ucp_worker_destroy(handle);
    Upcalls.unregister(key);
    parameters.free();
    NativeMemory.free(probed);
    giveRoomBack.run();
    context.release();
  }
}
