package dev.ucxjava.internal.memory;

import dev.ucxjava.internal.os.NativeMemory;
import dev.ucxjava.internal.os.OtherProcess;
import dev.ucxjava.internal.os.SharedSegment;
import java.util.Objects;

/**
 * Where a neighbour finds the bytes of a send and its {@link Guard}, as docs/protocol.md gives it.
 * One object serves many in turn.
 */
public final class Place {
  public static final int SIZE = 5 * Long.BYTES;

  /** The id of a System V segment, or a negated process id for memory that is in none. */
  long source;

  /** Offsets in their segments, or addresses in that process. */
  long bytes;

  long guard;
  long guardSegment;
  long seal;

  /** Whether the receiver may keep the memory. */
  boolean isGift;

  /** Describes this process's bytes, and a guard that holds that seal. */
  public void describe(long address, long size, long guardAddress, long value) {
    SharedSegment ofBytes = SharedPages.segmentOf(address, size);
    SharedSegment ofGuard = Objects.requireNonNull(SharedPages.segmentOf(guardAddress, Long.BYTES));
    source = ofBytes == null ? -OtherProcess.OWN_ID : ofBytes.id();
    bytes = ofBytes == null ? address : address - ofBytes.address();
    guardSegment = ofGuard.id();
    guard = ofBytes == null ? guardAddress : guardAddress - ofGuard.address();
    seal = value;
    isGift = false;
  }

  public boolean isGift() {
    return isGift;
  }

  public boolean isInSegment() {
    return source >= 0;
  }

  public void writeTo(long address) {
    NativeMemory.putLong(address, source);
    NativeMemory.putLong(address + Long.BYTES, bytes);
    NativeMemory.putLong(address + 2 * Long.BYTES, guardSegment);
    NativeMemory.putLong(address + 3 * Long.BYTES, guard);
    NativeMemory.putLong(address + 4 * Long.BYTES, isGift ? -seal : seal);
  }

  public void readFrom(long address) {
    source = NativeMemory.getLong(address);
    bytes = NativeMemory.getLong(address + Long.BYTES);
    guardSegment = NativeMemory.getLong(address + 2 * Long.BYTES);
    guard = NativeMemory.getLong(address + 3 * Long.BYTES);
    long signed = NativeMemory.getLong(address + 4 * Long.BYTES);
    isGift = signed < 0;
    seal = Math.abs(signed);
  }

  Place copy() {
    Place copy = new Place();
    copy.source = source;
    copy.bytes = bytes;
    copy.guardSegment = guardSegment;
    copy.guard = guard;
    copy.isGift = isGift;
    copy.seal = seal;
    return copy;
  }
}
