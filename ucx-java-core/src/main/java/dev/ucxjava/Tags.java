package dev.ucxjava;

import static java.nio.charset.StandardCharsets.UTF_8;

/** Turns names into tags that are the same in every process, version and language. */
public final class Tags {
  /** The largest tag of the managed wire. */
  public static final long MAX_MANAGED = (1L << 48) - 1;

  private static final long FNV_OFFSET_BASIS = 0xcbf29ce484222325L;
  private static final long FNV_PRIME = 0x100000001b3L;

  private Tags() {}

  /** The low 48 bits of the 64-bit FNV-1a hash of the name's UTF-8. This will never change. */
  public static long of(String name) {
    long hash = FNV_OFFSET_BASIS;
    for (byte b : name.getBytes(UTF_8)) {
      hash = (hash ^ Byte.toUnsignedLong(b)) * FNV_PRIME;
    }
    return hash & MAX_MANAGED;
  }
}
