package dev.ucxjava;

/** How {@link RemoteRegion#updateLong} and {@link RemoteRegion#updateInt} change a value. */
public enum AtomicOperation {
  /** Adds the operand, and wraps around as Java's {@code +} does. */
  ADD,
  /** Bitwise and with the operand. */
  AND,
  /** Bitwise or with the operand. */
  OR,
  /** Bitwise exclusive or with the operand. */
  XOR,
  /** Replaces the value with the operand. */
  SWAP
}
