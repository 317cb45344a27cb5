package dev.ucxjava.internal.connect;

import dev.ucxjava.Wire;
import java.nio.ByteBuffer;

/**
 * A worker's address, and its bytes as docs/protocol.md gives them.
 *
 * @param worker the worker's random number, or 0 for an address from other software
 * @param raw what its network gave, which on the plain wire is {@code ucp_worker_query}; never
 *     changed
 */
@SuppressWarnings("ArrayRecordComponent")
public record PeerAddress(long worker, Wire wire, byte[] raw) {
  private static final Packing PACKING = new Packing("UJWA", "worker address");
  private static final int FIELDS = Integer.BYTES + Long.BYTES;
  private static final int MANAGED = 1;

  /** The shortest is UCX's own, for a plain worker with no device. */
  private static final int SHORTEST_RAW = 2;

  public PeerAddress {
    if (raw.length < SHORTEST_RAW) {
      throw PACKING.refusal("UCX's part has only " + raw.length);
    }
  }

  public static PeerAddress unpack(byte[] bytes) {
    ByteBuffer contents = PACKING.open(bytes, FIELDS);
    Wire wire = (contents.getInt() & MANAGED) != 0 ? Wire.MANAGED : Wire.PLAIN;
    return new PeerAddress(contents.getLong(), wire, Packing.rest(contents));
  }

  public byte[] pack() {
    return Packing.seal(
        PACKING
            .begin(FIELDS + raw.length)
            .putInt(wire == Wire.MANAGED ? MANAGED : 0)
            .putLong(worker)
            .put(raw));
  }

  @Override
  public String toString() {
    return worker == 0 ? "a foreign worker" : nameOf(worker);
  }

  static String nameOf(long worker) {
    return "worker " + Long.toHexString(worker);
  }
}
