package dev.ucxjava.cuda;

import static dev.ucxjava.cuda.CudaCalls.addressResult;
import static dev.ucxjava.cuda.CudaCalls.check;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ucxjava.cuda.internal.bindings.driver.Driver;
import dev.ucxjava.internal.memory.RangeCopy;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.charset.StandardCharsets;

/**
 * The kernel of {@code copy_ranges.cu}, in one device's context, which its callers make current.
 */
final class RangeKernel {
  private static final long TILE = 4096;
  private static final int WARP = 32;
  private static final int WARPS_PER_BLOCK = 4;

  private final MemorySegment function;

  /** Has the driver compile and load it, which waits for the kernels that are running. */
  RangeKernel() {
    try (var arena = Arena.ofConfined()) {
      MemorySegment ptx = arena.allocateFrom(readPtx());
      MemorySegment name = arena.allocateFrom("copy_ranges");
      var module =
          MemorySegment.ofAddress(
              addressResult(out -> Driver.cuModuleLoadData(out, ptx), "load the kernel"));
      function =
          MemorySegment.ofAddress(
              addressResult(
                  out -> Driver.cuModuleGetFunction(out, module, name), "find the kernel"));
    }
  }

  /**
   * Queues the copy. The device has the rows that it concerns, and the one after, at that address.
   */
  void launch(RangeCopy copy, long rows, int count, MemorySegment stream) {
    try (var arena = Arena.ofConfined()) {
      MemorySegment values =
          arena.allocateFrom(
              JAVA_LONG,
              rows,
              count,
              copy.begin(),
              copy.end(),
              copy.from().base(),
              copy.from().column().word,
              copy.to().base(),
              copy.to().column().word);
      MemorySegment parameters = arena.allocate(values.byteSize(), Long.BYTES);
      for (long offset = 0; offset < values.byteSize(); offset += Long.BYTES) {
        parameters.set(JAVA_LONG, offset, values.address() + offset);
      }
      int blocks = Math.toIntExact(Math.ceilDiv(copy.end() - copy.begin(), TILE * WARPS_PER_BLOCK));
      check(
          Driver.cuLaunchKernel(
              function,
              blocks,
              1,
              1,
              WARP * WARPS_PER_BLOCK,
              1,
              1,
              0,
              stream,
              parameters,
              MemorySegment.NULL),
          "launch the kernel");
    }
  }

  private static String readPtx() {
    try (InputStream ptx = RangeKernel.class.getResourceAsStream("copy_ranges.ptx")) {
      if (ptx == null) {
        throw new IllegalStateException("ucx-java-cuda's jar has lost copy_ranges.ptx");
      }
      return new String(ptx.readAllBytes(), StandardCharsets.US_ASCII);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
