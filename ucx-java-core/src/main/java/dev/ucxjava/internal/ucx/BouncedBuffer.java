package dev.ucxjava.internal.ucx;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.bindings.libc.Libc;
import dev.ucxjava.internal.bindings.ucp.Ucp;
import dev.ucxjava.internal.bindings.ucp.ucp_generic_dt_ops;
import dev.ucxjava.internal.log.Log;
import dev.ucxjava.internal.os.Linkage;
import dev.ucxjava.internal.os.NativeMemory;
import dev.ucxjava.internal.ucx.abi.Status;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import java.util.Collections;

/**
 * Host memory as a generic datatype of UCX's. UCX never learns its address, so it registers
 * nothing, and has each fragment copied to or from a bounce buffer of its own.
 *
 * <p>A buffer is a record on the C heap, which {@link NativeMemory#free} frees once UCX has let go.
 */
@SuppressWarnings({"UnusedMethod", "UnusedVariable"}) // called through the stubs
public final class BouncedBuffer {
  // The record: the size, the pieces, where the last copy ended, and room for a lone piece.
  private static final long SIZE = 0;
  private static final long VECTOR = 8;
  private static final long PIECE = 16;
  private static final long PIECE_START = 24;
  private static final long LONE_PIECE = 32;

  private BouncedBuffer() {}

  /** A buffer for the first {@code size} bytes of contiguous memory or of an I/O vector. */
  public static long of(long address, long size, BufferType type) {
    long buffer = NativeMemory.allocateZeroed(LONE_PIECE + IoVectors.ENTRY);
    IoVectors.set(buffer + LONE_PIECE, 0, address, size);
    NativeMemory.putLong(buffer + SIZE, size);
    NativeMemory.putLong(
        buffer + VECTOR, type.equals(BufferType.IOV) ? address : buffer + LONE_PIECE);
    return buffer;
  }

  private static long start(long context, long buffer) {
    return buffer;
  }

  private static long size(long buffer) {
    return buffer == 0 ? 0 : NativeMemory.getLong(buffer + SIZE);
  }

  private static long pack(long buffer, long offset, long fragment, long room) {
    try {
      // For a message of one fragment the room is SIZE_MAX, which Java reads as negative.
      long length = Math.min(room < 0 ? Long.MAX_VALUE : room, size(buffer) - offset);
      copy(buffer, offset, fragment, length, true);
      return length;
    } catch (Throwable failure) {
      report(failure);
      return 0;
    }
  }

  private static byte unpack(long buffer, long offset, long fragment, long length) {
    try {
      if (length > size(buffer) - offset) {
        return (byte) UcxStatus.MESSAGE_TRUNCATED.code();
      }
      copy(buffer, offset, fragment, length, false);
      return (byte) Status.OK;
    } catch (Throwable failure) {
      report(failure);
      return (byte) UcxStatus.NO_MEMORY.code();
    }
  }

  private static void copy(long buffer, long offset, long fragment, long length, boolean outward) {
    if (length == 0) {
      return;
    }
    long vector = NativeMemory.getLong(buffer + VECTOR);
    long piece = NativeMemory.getLong(buffer + PIECE);
    long start = NativeMemory.getLong(buffer + PIECE_START);
    // Several lanes deliver out of order, and a fragment that found no room is packed again.
    while (offset < start) {
      start -= IoVectors.lengthAt(vector, --piece);
    }
    for (long done = 0; done < length; ) {
      long skipped = offset + done - start;
      long left = IoVectors.lengthAt(vector, piece) - skipped;
      if (left <= 0) {
        start += IoVectors.lengthAt(vector, piece++);
        continue;
      }
      long step = Math.min(left, length - done);
      long ours = IoVectors.bufferAt(vector, piece) + skipped;
      // In Java, a wait for a file's page would hold up the collector, and UCX could not be told
      // of a fault, and would send whatever the fragment held.
      Libc.memcpy(
          MemorySegment.ofAddress(outward ? fragment + done : ours),
          MemorySegment.ofAddress(outward ? ours : fragment + done),
          step);
      done += step;
    }
    NativeMemory.putLong(buffer + PIECE, piece);
    NativeMemory.putLong(buffer + PIECE_START, start);
  }

  private static void report(Throwable failure) {
    try {
      Log.error("Could not copy a fragment of a message", failure);
    } catch (Throwable expected) {
      // Throwing would end the JVM.
    }
  }

  /** UCX's datatype for these buffers. */
  public static final class Datatype {
    /** What to give UCX with a buffer, and a count of 1. */
    public static final BufferType TYPE = BufferType.of(create());

    private Datatype() {}

    private static long create() {
      MemorySegment calls = ucp_generic_dt_ops.allocate(Arena.global());
      MemorySegment start = stub("start", JAVA_LONG, 2);
      ucp_generic_dt_ops.start_pack(calls, start);
      ucp_generic_dt_ops.start_unpack(calls, start);
      ucp_generic_dt_ops.packed_size(calls, stub("size", JAVA_LONG, 1));
      ucp_generic_dt_ops.pack(calls, stub("pack", JAVA_LONG, 4));
      ucp_generic_dt_ops.unpack(calls, stub("unpack", JAVA_BYTE, 4));
      ucp_generic_dt_ops.finish(calls, Ucp.ucs_empty_function_return_zero$address());
      // Linking could fail, which it must not do inside an upcall.
      var _ = Libc.memcpy$handle();
      MemorySegment out = Arena.global().allocate(JAVA_LONG);
      Status.check(
          "creating a datatype", Ucp.ucp_dt_create_generic(calls, MemorySegment.NULL, out));
      return out.get(JAVA_LONG, 0);
    }

    /** Pointers cross as words, since making a segment for one can run out of heap. */
    private static MemorySegment stub(String method, MemoryLayout result, int words) {
      MemoryLayout[] parameters =
          Collections.nCopies(words, JAVA_LONG).toArray(MemoryLayout[]::new);
      return Linkage.upcall(
          MethodHandles.lookup(), method, FunctionDescriptor.of(result, parameters));
    }
  }
}
