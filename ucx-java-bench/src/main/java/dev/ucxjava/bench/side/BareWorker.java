package dev.ucxjava.bench.side;

import static java.lang.foreign.MemorySegment.NULL;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.ucxjava.internal.bindings.ucp.Ucp;
import dev.ucxjava.internal.bindings.ucp.ucp_ep_params;
import dev.ucxjava.internal.bindings.ucp.ucp_params;
import dev.ucxjava.internal.bindings.ucp.ucp_worker_attr;
import dev.ucxjava.internal.bindings.ucp.ucp_worker_params;
import dev.ucxjava.internal.loader.UcxLibrary;
import dev.ucxjava.internal.ucx.abi.Status;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** A context and worker for tag messages alone, made by hand. They last as long as the process. */
final class BareWorker {
  private final Arena arena = Arena.global();
  private final MemorySegment out = arena.allocate(ADDRESS);
  private final MemorySegment worker;

  BareWorker() {
    UcxLibrary.load();
    MemorySegment context = UcxLibrary.inCLocale(this::newContext);
    Status.check(
        "creating a worker",
        Ucp.ucp_worker_create(context, ucp_worker_params.allocate(arena), out));
    worker = out.get(ADDRESS, 0);
  }

  long handle() {
    return worker.address();
  }

  byte[] address() {
    MemorySegment attributes = ucp_worker_attr.allocate(arena);
    ucp_worker_attr.field_mask(attributes, Ucp.UCP_WORKER_ATTR_FIELD_ADDRESS());
    Status.check("querying the worker", Ucp.ucp_worker_query(worker, attributes));
    return ucp_worker_attr
        .address(attributes)
        .reinterpret(ucp_worker_attr.address_length(attributes))
        .toArray(JAVA_BYTE);
  }

  /** Returns the handle of an endpoint to the worker with that address. */
  long connect(byte[] address, boolean detectFailure) {
    MemorySegment parameters = ucp_ep_params.allocate(arena);
    ucp_ep_params.field_mask(
        parameters,
        Ucp.UCP_EP_PARAM_FIELD_REMOTE_ADDRESS() | Ucp.UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE());
    ucp_ep_params.address(parameters, arena.allocateFrom(JAVA_BYTE, address));
    ucp_ep_params.err_mode(
        parameters,
        detectFailure ? Ucp.UCP_ERR_HANDLING_MODE_PEER() : Ucp.UCP_ERR_HANDLING_MODE_NONE());
    Status.check("creating an endpoint", Ucp.ucp_ep_create(worker, parameters, out));
    return out.get(ADDRESS, 0).address();
  }

  private MemorySegment newContext() {
    MemorySegment parameters = ucp_params.allocate(arena);
    ucp_params.field_mask(parameters, Ucp.UCP_PARAM_FIELD_FEATURES());
    ucp_params.features(parameters, Ucp.UCP_FEATURE_TAG());
    Status.check("creating a context", Ucp.ucp_init_version(1, 13, parameters, NULL, out));
    return out.get(ADDRESS, 0);
  }
}
