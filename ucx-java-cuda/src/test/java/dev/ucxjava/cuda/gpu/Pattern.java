package dev.ucxjava.cuda.gpu;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import dev.ucxjava.cuda.Cuda;
import java.lang.foreign.MemorySegment;
import java.util.function.BiConsumer;
import java.util.zip.CRC32C;

/** Writes and checks, in any kind of memory, a pattern that depends on a seed and the position. */
final class Pattern {
  private static final int CHUNK = 1 << 21;

  private Pattern() {}

  static MemorySegment write(MemorySegment target, long seed) {
    forEachChunk(target, seed, Pattern::copy);
    return target;
  }

  static void check(MemorySegment actual, long size, long seed) {
    if (actual.byteSize() != size) {
      throw new AssertionError("Expected " + size + " bytes, got " + actual.byteSize());
    }
    var scratch = MemorySegment.ofArray(new byte[(int) Math.min(size, CHUNK)]);
    forEachChunk(
        actual,
        seed,
        (expected, part) -> {
          copy(part, scratch);
          long wrong = expected.mismatch(scratch.asSlice(0, part.byteSize()));
          if (wrong >= 0) {
            long offset = part.address() - actual.address() + wrong;
            throw new AssertionError("Byte " + offset + " of " + size + " is wrong");
          }
        });
  }

  static MemorySegment onHeap(long size, long seed) {
    return write(MemorySegment.ofArray(new byte[(int) size]), seed);
  }

  static long checksum(MemorySegment memory) {
    byte[] bytes = new byte[(int) memory.byteSize()];
    copy(memory, MemorySegment.ofArray(bytes));
    var crc = new CRC32C();
    crc.update(bytes);
    return crc.getValue();
  }

  // Host memory is copied without CUDA, so that a process which has only that never starts it.
  private static void copy(MemorySegment source, MemorySegment target) {
    Thread thread = Thread.currentThread();
    if (source.isAccessibleBy(thread) && target.isAccessibleBy(thread)) {
      target.copyFrom(source);
    } else {
      Cuda.device(0).copy(source, target);
    }
  }

  private static void forEachChunk(
      MemorySegment memory, long seed, BiConsumer<MemorySegment, MemorySegment> patternAndPart) {
    long size = memory.byteSize();
    var pattern = MemorySegment.ofArray(new byte[(int) Math.min(size, CHUNK) + Long.BYTES]);
    for (long offset = 0; offset < size; offset += CHUNK) {
      int length = (int) Math.min(size - offset, CHUNK);
      for (int i = 0; i < length; i += Long.BYTES) {
        long mixed = (offset + i + 1 + (seed << 36)) * 0x9e3779b97f4a7c15L;
        pattern.set(JAVA_LONG_UNALIGNED, i, mixed ^ (mixed >>> 40));
      }
      patternAndPart.accept(pattern.asSlice(0, length), memory.asSlice(offset, length));
    }
  }
}
