package dev.ucxjava.internal.ucx.abi;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ucxjava.internal.os.Linkage;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * The functions and callbacks of the data path, with every pointer as a {@code long}. That spares a
 * scope check for each argument and a segment for each result.
 *
 * <p>Asking the generated bindings for a descriptor would link their form too, at several
 * milliseconds each. So the types are repeated here, and a test compares them.
 */
@SuppressWarnings("ImmutableEnumChecker") // a descriptor is immutable, though not marked so
public enum Signature {
  UCP_WORKER_PROGRESS(JAVA_INT, JAVA_LONG),
  UCP_REQUEST_CHECK_STATUS(JAVA_BYTE, JAVA_LONG),
  UCP_REQUEST_FREE(null, JAVA_LONG),

  UCP_TAG_SEND_NBX(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
  UCP_TAG_SEND_SYNC_NBX(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
  UCP_TAG_RECV_NBX(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
  UCP_TAG_PROBE_NB(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_INT, JAVA_LONG),
  UCP_TAG_MSG_RECV_NBX(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),

  UCP_AM_SEND_NBX(
      JAVA_LONG, JAVA_LONG, JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
  UCP_AM_RECV_DATA_NBX(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
  UCP_AM_DATA_RELEASE(null, JAVA_LONG, JAVA_LONG),

  UCP_STREAM_SEND_NBX(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
  UCP_STREAM_WORKER_POLL(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_INT),
  UCP_STREAM_RECV_DATA_NB(JAVA_LONG, JAVA_LONG, JAVA_LONG),
  UCP_STREAM_DATA_RELEASE(null, JAVA_LONG, JAVA_LONG),

  UCP_PUT_NBX(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
  UCP_GET_NBX(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
  UCP_ATOMIC_OP_NBX(
      JAVA_LONG, JAVA_LONG, JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),

  UCP_SEND_NBX_CALLBACK_T(null, JAVA_LONG, JAVA_BYTE, JAVA_LONG),
  UCP_TAG_RECV_NBX_CALLBACK_T(null, JAVA_LONG, JAVA_BYTE, JAVA_LONG, JAVA_LONG),
  UCP_AM_RECV_CALLBACK_T(
      JAVA_BYTE, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
  UCP_ERR_HANDLER_CB_T(null, JAVA_LONG, JAVA_LONG, JAVA_BYTE),
  UCP_LISTENER_CONN_CALLBACK_T(null, JAVA_LONG, JAVA_LONG),
  UCP_REQUEST_INIT_CALLBACK_T(null, JAVA_LONG),
  UCS_LOG_FUNC_T(
      JAVA_INT, JAVA_LONG, JAVA_INT, JAVA_LONG, JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG);

  final FunctionDescriptor descriptor;

  /** A null result stands for {@code void}. */
  Signature(@Nullable MemoryLayout result, MemoryLayout... parameters) {
    descriptor =
        result == null
            ? FunctionDescriptor.ofVoid(parameters)
            : FunctionDescriptor.of(result, parameters);
  }

  /** Links the function of that name. UCX must be loaded. */
  public MethodHandle downcall(Linker.Option... options) {
    MemorySegment function = SymbolLookup.loaderLookup().findOrThrow(nameInC());
    return Linker.nativeLinker().downcallHandle(function, descriptor, options);
  }

  /** A function pointer of this type, as from {@link Linkage#upcall}. */
  public MemorySegment upcall(MethodHandles.Lookup lookup, String method) {
    return Linkage.upcall(lookup, method, descriptor);
  }

  String nameInC() {
    return name().toLowerCase(Locale.ROOT);
  }
}
