package dev.ucxjava.internal.simulation;

import dev.ucxjava.internal.os.NativeMemory;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;

/**
 * Native memory that the user lends to the library. It is poisoned as it comes back, so a late read
 * shows as a corrupt message, and a late write or an overrun shows in {@link #checkAndFree()}.
 */
final class Lender {
  private static final int GUARD = 16;
  private static final byte POISON = (byte) 0xdd;
  private static final MemorySegment POISONED =
      MemorySegment.ofArray(new byte[(int) Payload.LARGEST + GUARD]).fill(POISON);

  private final List<Lent> all = new ArrayList<>();

  final class Lent {
    final MemorySegment segment;
    boolean isBack;
    private final MemorySegment guarded;

    private Lent(long size) {
      long address = NativeMemory.allocateUncleared(size + GUARD);
      guarded = NativeMemory.ALL.asSlice(address, size + GUARD).fill(POISON);
      segment = guarded.asSlice(0, size);
    }

    void comeBack() {
      if (isBack) {
        throw new AssertionError("a loan came back twice");
      }
      isBack = true;
      segment.fill(POISON);
    }
  }

  Lent lend(long size) {
    all.add(new Lent(size));
    return all.getLast();
  }

  void checkAndFree() {
    for (Lent lent : all) {
      if (!lent.isBack) {
        throw new AssertionError("a loan of " + lent.segment.byteSize() + " bytes never came back");
      }
      if (lent.guarded.mismatch(POISONED.asSlice(0, lent.guarded.byteSize())) >= 0) {
        throw new AssertionError("memory was written after its return, or past its end");
      }
      NativeMemory.free(lent.guarded.address());
    }
  }
}
