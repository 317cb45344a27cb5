package dev.ucxjava.internal.lane.socket;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import dev.ucxjava.UcxVersion;
import dev.ucxjava.internal.lane.ucx.LaneKind;
import dev.ucxjava.internal.os.Neighbourhood;
import java.nio.ByteBuffer;
import java.util.Set;

/**
 * Who and where a side is, and what it can carry data on. It follows that side's proof.
 *
 * @param lanes a bit for each {@link LaneKind} but the socket
 */
record Introduction(long number, long neighbourhood, int ucxMinor, int lanes, boolean requiresUcx) {
  private static final int SIZE = 2 * Long.BYTES + 3 * Integer.BYTES;
  private static final int REQUIRES_UCX = 1;

  static Introduction of(long number, UcxVersion ucx, Set<LaneKind> kinds, boolean requiresUcx) {
    int lanes = kinds.stream().mapToInt(Introduction::bitOf).sum();
    return new Introduction(number, Neighbourhood.OF_PROCESS, ucx.minor(), lanes, requiresUcx);
  }

  /** Bytes and bits that a later release adds are ignored. */
  static Introduction decode(ByteBuffer record) {
    return new Introduction(
        record.getLong(),
        record.getLong(),
        record.getInt(),
        record.getInt(),
        (record.getInt() & REQUIRES_UCX) != 0);
  }

  byte[] encodeAfter(byte[] proof) {
    return ByteBuffer.allocate(proof.length + SIZE)
        .order(LITTLE_ENDIAN)
        .put(proof)
        .putLong(number)
        .putLong(neighbourhood)
        .putInt(ucxMinor)
        .putInt(lanes)
        .putInt(requiresUcx ? REQUIRES_UCX : 0)
        .array();
  }

  /** The best kind that both have. Each side comes to the same answer by itself. */
  LaneKind bestWith(Introduction peer) {
    for (LaneKind kind : LaneKind.values()) {
      if ((lanes & peer.lanes & bitOf(kind)) != 0
          && (kind != LaneKind.SHARED_MEMORY || neighbourhood == peer.neighbourhood)) {
        return kind;
      }
    }
    return LaneKind.SOCKET;
  }

  @SuppressWarnings("EnumOrdinal")
  private static int bitOf(LaneKind kind) {
    return 1 << kind.ordinal();
  }
}
