package dev.ucxjava.internal.connect;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.US_ASCII;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.zip.CRC32C;

/**
 * The frame around a key or an address: magic, format version, length, contents and checksum. UCX
 * takes both without a length or a check, and aborts on a corrupt one.
 */
public record Packing(String magic, String noun) {
  private static final int VERSION = 2;
  private static final int HEAD = 12;
  private static final int FRAME = HEAD + Integer.BYTES;

  /** A little-endian buffer for that many bytes of contents, to be filled and {@link #seal}ed. */
  public ByteBuffer begin(int size) {
    return ByteBuffer.allocate(FRAME + size)
        .order(LITTLE_ENDIAN)
        .put(magic.getBytes(US_ASCII))
        .putInt(VERSION)
        .putInt(FRAME + size);
  }

  @SuppressWarnings("ByteBufferBackingArray") // begin allocated it
  public static byte[] seal(ByteBuffer filled) {
    return filled.putInt(checksum(filled.array())).array();
  }

  /**
   * The contents, which have at least that size.
   *
   * @throws IllegalArgumentException naming what is wrong with the bytes
   */
  public ByteBuffer open(byte[] packed, int leastSize) {
    byte[] bytes = packed.clone();
    if (bytes.length < FRAME + leastSize) {
      throw refusal("there are only " + bytes.length);
    }
    if (!Arrays.equals(bytes, 0, magic.length(), magic.getBytes(US_ASCII), 0, magic.length())) {
      throw refusal("they do not start with " + magic + "; UCX's own bytes need ofRaw");
    }
    ByteBuffer buffer = ByteBuffer.wrap(bytes).order(LITTLE_ENDIAN).position(magic.length());
    int version = buffer.getInt();
    int length = buffer.getInt();
    if (length != bytes.length) {
      throw refusal("there are " + bytes.length + " in place of " + length);
    }
    if (buffer.getInt(length - Integer.BYTES) != checksum(bytes)) {
      throw refusal("their checksum is wrong");
    }
    if (version != VERSION) {
      throw refusal("they have format version " + version + ", and this library " + VERSION);
    }
    return buffer.limit(length - Integer.BYTES);
  }

  public static byte[] rest(ByteBuffer contents) {
    byte[] rest = new byte[contents.remaining()];
    contents.get(rest);
    return rest;
  }

  public IllegalArgumentException refusal(String reason) {
    return new IllegalArgumentException("these bytes are no " + noun + ": " + reason);
  }

  private static int checksum(byte[] bytes) {
    CRC32C crc = new CRC32C();
    crc.update(bytes, 0, bytes.length - Integer.BYTES);
    return (int) crc.getValue();
  }
}
