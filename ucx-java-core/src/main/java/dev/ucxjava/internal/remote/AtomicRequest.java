package dev.ucxjava.internal.remote;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ucxjava.AtomicOperation;
import dev.ucxjava.internal.os.ProcessorAtomics;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An atomic operation on a region, and its form on the managed wire.
 *
 * @param operation null for a compare-and-swap, whose operand is the expected value
 */
public record AtomicRequest(
    long offset, int width, @Nullable AtomicOperation operation, long operand, long replacement) {
  private static final int WORDS = 4;

  /** By their numbers on the wire. Compare-and-swap has the next. */
  private static final List<AtomicOperation> UPDATES =
      List.of(
          AtomicOperation.ADD,
          AtomicOperation.AND,
          AtomicOperation.OR,
          AtomicOperation.XOR,
          AtomicOperation.SWAP);

  /** Reads a message's header, or returns null unless it is a valid request on that region. */
  static @Nullable AtomicRequest decode(MemorySegment header, RegionKey region) {
    if (header.byteSize() < WORDS * Long.BYTES || region.readOnly() || region.onDevice()) {
      return null;
    }
    long[] words = header.asSlice(0, WORDS * Long.BYTES).toArray(JAVA_LONG);
    long code = words[0] >>> Byte.SIZE;
    int width = (int) words[0] & 0xff;
    long offset = words[1];
    if (code > UPDATES.size()
        || (width != Integer.BYTES && width != Long.BYTES)
        || offset < 0
        || offset > region.size() - width
        || (region.address() + offset) % width != 0) {
      return null;
    }
    AtomicOperation operation = code < UPDATES.size() ? UPDATES.get((int) code) : null;
    return new AtomicRequest(offset, width, operation, words[2], words[3]);
  }

  MemorySegment encode() {
    long code = operation == null ? UPDATES.size() : UPDATES.indexOf(operation);
    return MemorySegment.ofArray(
        new long[] {code << Byte.SIZE | width, offset, operand, replacement});
  }

  /** Carries it out on the region that is mapped at that address, and returns the old value. */
  long applyAt(long region) {
    return ProcessorAtomics.apply(region + offset, width, operation, operand, replacement);
  }
}
