package dev.ucxjava.internal.log;

import java.util.HexFormat;

/** Keeps what a user wrote on one line of a message, and shows what would be invisible in it. */
public final class Printable {
  private Printable() {}

  public static String of(String text) {
    StringBuilder shown = new StringBuilder();
    for (int i = 0; i < text.length(); i++) {
      char each = text.charAt(i);
      boolean hidden =
          Character.isISOControl(each)
              || Character.getType(each) == Character.FORMAT
              || (Character.isSpaceChar(each) && each != ' ');
      shown.append(hidden ? "\\u" + HexFormat.of().toHexDigits(each) : String.valueOf(each));
    }
    return shown.toString();
  }
}
