package dev.ucxjava;

/**
 * Selects the messages whose tag equals {@code tag} in the bits that are set in {@code mask}.
 *
 * @param tag the value to look for
 * @param mask the bits to compare
 */
public record TagFilter(long tag, long mask) {
  /** Selects every message. */
  public static final TagFilter ANY = new TagFilter(0, 0);

  /** Selects the messages with just that tag. */
  public static TagFilter of(long tag) {
    return new TagFilter(tag, -1);
  }
}
