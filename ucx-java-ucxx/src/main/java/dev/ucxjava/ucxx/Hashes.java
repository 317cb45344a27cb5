package dev.ucxjava.ucxx;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.List;
import java.util.stream.LongStream;

/** The hashes from which both libraries make their tags and checksums. */
final class Hashes {
  private static final long PYTHON_MODULUS = (1L << 61) - 1;

  private Hashes() {}

  /** Their {@code hash64bits} of unsigned numbers. */
  static long ofUnsigned(long... numbers) {
    return ofTuple(LongStream.of(numbers).mapToObj(Long::toUnsignedString).toList());
  }

  /** Their {@code hash64bits(base, hash(tag))}. */
  static long ofTag(long base, long tag) {
    return ofTuple(List.of(Long.toUnsignedString(base), Long.toString(ofInteger(tag))));
  }

  /** CPython's {@code hash} of an integer, in which -1 is reserved for errors. */
  static long ofInteger(long value) {
    long hash = value % PYTHON_MODULUS;
    return hash == -1 ? -2 : hash;
  }

  /** The start of the SHA-1 of a tuple as Python prints it. */
  private static long ofTuple(List<String> items) {
    String text = "(" + String.join(", ", items) + (items.size() == 1 ? ",)" : ")");
    try {
      return ByteBuffer.wrap(MessageDigest.getInstance("SHA-1").digest(text.getBytes(US_ASCII)))
          .getLong();
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("this JVM lacks SHA-1, which Python's tags are made with", e);
    }
  }
}
