package dev.ucxjava.internal.loader;

import dev.ucxjava.internal.log.Printable;

/**
 * Something that the user wrote and that has no effect.
 *
 * @param place a variable, a file, or a file and a line's number
 * @param reason with the remedy
 */
public record IgnoredSetting(String place, String reason) {
  public IgnoredSetting {
    place = Printable.of(place);
    reason = Printable.of(reason);
  }

  @Override
  public String toString() {
    return place + ": " + reason;
  }
}
