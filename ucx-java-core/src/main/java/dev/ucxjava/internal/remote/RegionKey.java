package dev.ucxjava.internal.remote;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import dev.ucxjava.internal.connect.Packing;
import java.nio.ByteBuffer;

/**
 * All that a peer needs to reach a region, and its bytes as docs/protocol.md gives them.
 *
 * @param region the owner's random number for the region, or 0 for a key from other software
 * @param raw what {@code ucp_rkey_pack} gave, or nothing on the managed wire; never changed
 */
@SuppressWarnings("ArrayRecordComponent")
public record RegionKey(
    long region, long address, long size, boolean readOnly, boolean onDevice, byte[] raw) {
  private static final Packing PACKING = new Packing("UJRK", "remote key");
  private static final int FIELDS = 3 * Long.BYTES + Integer.BYTES;
  private static final int READ_ONLY = 1;
  private static final int ON_DEVICE = 2;

  /** A raw key starts with a bit for each memory domain, and a memory type. */
  private static final int RAW_HEAD = Long.BYTES + 1;

  /** Refuses what UCX would read out of bounds, or take for memory that is not the host's. */
  public RegionKey {
    if (address <= 0 || size <= 0 || address + size < 0) {
      throw new IllegalArgumentException(
          "no region has " + size + " bytes at 0x" + Long.toHexString(address));
    }
    if (raw.length > 0 || region == 0) {
      checkRaw(raw);
    }
  }

  /** The key to host memory. */
  public RegionKey(long region, long address, long size, boolean readOnly, byte[] raw) {
    this(region, address, size, readOnly, false, raw);
  }

  private static void checkRaw(byte[] raw) {
    if (raw.length < RAW_HEAD) {
      throw PACKING.refusal("UCX's part has only " + raw.length);
    }
    if (raw[Long.BYTES] != 0) {
      throw PACKING.refusal("UCX's part names memory type " + raw[Long.BYTES] + ", not the host's");
    }
    int end = RAW_HEAD;
    for (int left = Long.bitCount(ByteBuffer.wrap(raw).order(LITTLE_ENDIAN).getLong());
        left > 0;
        left--) {
      end += 1 + (end < raw.length ? Byte.toUnsignedInt(raw[end]) : 0);
    }
    if (end > raw.length) {
      throw PACKING.refusal("UCX's part is cut short");
    }
  }

  public static RegionKey unpack(byte[] bytes) {
    ByteBuffer contents = PACKING.open(bytes, FIELDS);
    int flags = contents.getInt();
    return new RegionKey(
        contents.getLong(),
        contents.getLong(),
        contents.getLong(),
        (flags & READ_ONLY) != 0,
        (flags & ON_DEVICE) != 0,
        Packing.rest(contents));
  }

  public byte[] pack() {
    return Packing.seal(
        PACKING
            .begin(FIELDS + raw.length)
            .putInt((readOnly ? READ_ONLY : 0) | (onDevice ? ON_DEVICE : 0))
            .putLong(region)
            .putLong(address)
            .putLong(size)
            .put(raw));
  }

  @Override
  public String toString() {
    return size
        + " bytes at 0x"
        + Long.toHexString(address)
        + (onDevice ? " on a GPU" : "")
        + (readOnly ? ", read-only" : "");
  }
}
