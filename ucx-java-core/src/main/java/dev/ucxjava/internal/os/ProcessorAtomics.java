package dev.ucxjava.internal.os;

import static dev.ucxjava.internal.os.NativeMemory.ALL;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ucxjava.AtomicOperation;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/** Atomics on memory that this process has mapped. The caller vouches for every address. */
public final class ProcessorAtomics {
  private static final VarHandle LONG = JAVA_LONG.varHandle();
  private static final VarHandle INT = JAVA_INT.varHandle();

  private ProcessorAtomics() {}

  /** Does an update or, if {@code operation} is null, a compare-and-swap; returns the old value. */
  public static long apply(
      long at, int width, @Nullable AtomicOperation operation, long operand, long replacement) {
    if (width == Long.BYTES) {
      return operation == null
          ? (long) LONG.compareAndExchange(ALL, at, operand, replacement)
          : updateLong(at, operation, operand);
    }
    return operation == null
        ? (int) INT.compareAndExchange(ALL, at, (int) operand, (int) replacement)
        : updateInt(at, operation, (int) operand);
  }

  private static long updateLong(long at, AtomicOperation operation, long operand) {
    return switch (operation) {
      case ADD -> (long) LONG.getAndAdd(ALL, at, operand);
      case AND -> (long) LONG.getAndBitwiseAnd(ALL, at, operand);
      case OR -> (long) LONG.getAndBitwiseOr(ALL, at, operand);
      case XOR -> (long) LONG.getAndBitwiseXor(ALL, at, operand);
      case SWAP -> (long) LONG.getAndSet(ALL, at, operand);
    };
  }

  private static int updateInt(long at, AtomicOperation operation, int operand) {
    return switch (operation) {
      case ADD -> (int) INT.getAndAdd(ALL, at, operand);
      case AND -> (int) INT.getAndBitwiseAnd(ALL, at, operand);
      case OR -> (int) INT.getAndBitwiseOr(ALL, at, operand);
      case XOR -> (int) INT.getAndBitwiseXor(ALL, at, operand);
      case SWAP -> (int) INT.getAndSet(ALL, at, operand);
    };
  }
}
