package dev.ucxjava.ucxx;

import dev.ucxjava.Tags;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What Python's {@code tag} and {@code force_tag} arguments say. There is none for a string, whose
 * hash differs in every Python process: use {@link Tags#of} and its Python equal.
 */
public final class PythonTag {
  /** No tag, which is Python's default. */
  public static final PythonTag NONE = new PythonTag(Kind.NONE, 0);

  private enum Kind {
    NONE,
    INTEGER,
    FORCED
  }

  private final Kind kind;
  private final long number;

  private PythonTag(Kind kind, long number) {
    this.kind = kind;
    this.number = number;
  }

  /**
   * Python's {@code tag=number}, which matches on one connection only. Numbers that Python hashes
   * alike, such as -1 and -2, are one tag.
   */
  public static PythonTag of(long number) {
    return new PythonTag(Kind.INTEGER, Hashes.ofInteger(number));
  }

  /**
   * Python's {@code tag=number, force_tag=True}, for the number read as unsigned. A receive with it
   * matches a message from any of the worker's peers.
   */
  public static PythonTag forced(long number) {
    return new PythonTag(Kind.FORCED, number);
  }

  boolean isForced() {
    return kind == Kind.FORCED;
  }

  /** UCX's tag for a message to the side that announced {@code base}. */
  long onWire(long base) {
    return switch (kind) {
      case NONE -> base;
      case INTEGER -> Hashes.ofTag(base, number);
      case FORCED -> number;
    };
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof PythonTag tag && kind == tag.kind && number == tag.number;
  }

  @Override
  public int hashCode() {
    return Objects.hash(kind, number);
  }

  @Override
  public String toString() {
    return switch (kind) {
      case NONE -> "no tag";
      case INTEGER -> "tag " + number;
      case FORCED -> "forced tag " + Long.toUnsignedString(number);
    };
  }
}
