package dev.ucxjava.internal.ucx;

import java.math.BigInteger;
import java.util.HashSet;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Finds the values that UCX takes but misreads. Its parser stops at the first character that it
 * does not understand, and lets anything be an entry of a list. An option's kind comes from the
 * "syntax" line of UCX's own manual, so the options of any version and module are covered.
 */
final class ValueForms {
  private static final String DECIMAL = "(?:\\d+\\.?\\d*|\\.\\d+)(?:e[-+]?\\d+)?";
  private static final String UNITS = "BKMGT";
  private static final int LAST_PORT = 65_535;

  private ValueForms() {}

  /** Says how to write the value, or returns null if UCX either reads it as meant or refuses it. */
  static @Nullable String remedyFor(String key, String value, String syntax) {
    if (syntax.contains("key:value pairs")) {
      return ofPairs(key, value, syntax);
    }
    if (syntax.startsWith("comma-separated list")) {
      return ofList(key, value, syntax);
    }
    if (syntax.equals("string") || isQuoted(value)) {
      return commentOrQuotes(value);
    }
    // What follows a number does no harm if it is a comment.
    int comment = value.indexOf('#');
    return ofSingle(key, (comment < 0 ? value : value.substring(0, comment)).trim(), syntax);
  }

  /** Says how to write a value that UCX has refused. */
  static String remedyForRefused(String value, @Nullable String syntax) {
    String remedy = commentOrQuotes(value);
    if (remedy != null) {
      return remedy;
    }
    if (!value.equals(value.trim())) {
      return "remove the white space around it";
    }
    return syntax == null ? "ucx_info -f gives its form" : "write " + syntax;
  }

  private static @Nullable String commentOrQuotes(String value) {
    if (value.contains(" #") || value.contains("\t#")) {
      return "UCX takes the comment for part of the value, so give it a line of its own";
    }
    return isQuoted(value) ? "UCX takes the quotes for part of the value, so leave them out" : null;
  }

  private static boolean isQuoted(String value) {
    return value.startsWith("\"") || value.startsWith("'");
  }

  private static @Nullable String ofList(String key, String value, String syntax) {
    String remedy = commentOrQuotes(value);
    if (remedy != null) {
      return remedy;
    }
    String element = syntax.substring(syntax.indexOf("of: ") + "of: ".length());
    if (element.equals("string")) {
      return ofNames(key, value, syntax.contains("negation"));
    }
    for (String entry : value.split(",", -1)) {
      remedy = entry.isEmpty() ? null : ofSingle(key, entry.trim(), element);
      if (remedy != null) {
        return remedy;
      }
    }
    return null;
  }

  private static @Nullable String ofNames(String key, String value, boolean negatable) {
    if (value.contains("=")) {
      return "write one setting on each line, with no indent";
    }
    if (negatable && value.lastIndexOf('^') > 0) {
      return "write one ^ at the start, which leaves out all that follow, as in ^a,b";
    }
    StringBuilder tidy = new StringBuilder();
    for (int i = 0; i < value.length(); i++) {
      char each = value.charAt(i);
      boolean separates = each <= ' ' || each > '~' || ",;|#\"'".indexOf(each) >= 0;
      if (!separates) {
        tidy.append(each);
      } else if (!tidy.isEmpty() && ",^".indexOf(tidy.charAt(tidy.length() - 1)) < 0) {
        tidy.append(',');
      }
    }
    String meant = key.equals("TLS") ? tidy.toString().toLowerCase(Locale.ROOT) : tidy.toString();
    // An empty entry does no harm.
    if (meant.replace(",", "").equals(value.replace(",", ""))) {
      return null;
    }
    return "write names with only a comma between them: " + meant.replaceFirst(",$", "");
  }

  /** As in {@code intra:8k,inter:1m}. An entry with no name serves for all the others. */
  private static @Nullable String ofPairs(String key, String value, String syntax) {
    String remedy = commentOrQuotes(value);
    String element = syntax.substring(syntax.indexOf("value is: ") + "value is: ".length());
    Set<String> names = new HashSet<>();
    for (String entry : value.split(",", -1)) {
      int colon = entry.indexOf(':');
      if (remedy == null && !names.add(entry.substring(0, colon + 1))) {
        remedy =
            "a comma separates entries, of which UCX would keep the last; write one number, or one"
                + " for each of "
                + syntax.substring(syntax.indexOf('['), syntax.indexOf(']') + 1)
                + " as name:number"
                + (element.startsWith("memory units") ? ", and 1536k for 1.5m" : "");
      }
      if (remedy == null) {
        remedy = ofSingle(key, entry.substring(colon + 1).trim(), element);
      }
    }
    return remedy;
  }

  private static @Nullable String ofSingle(String key, String text, String syntax) {
    String value = text.toLowerCase(Locale.ROOT);
    if (value.isEmpty() || Character.isLetter(value.charAt(0))) {
      return null; // UCX compares a word in whole.
    }
    boolean sound;
    String form = syntax;
    if (syntax.startsWith("memory units")) {
      sound = isSize(value);
      form = "memory units: a whole number with b, k, m or g right after it, such as 1536k";
    } else if (syntax.startsWith("numbers range")) {
      sound = isRange(value, key.contains("PORT") ? LAST_PORT : Integer.MAX_VALUE);
      form = "one number, or the lowest and the highest with a hyphen, such as 40010-40020";
    } else if (syntax.startsWith("unsigned") || syntax.startsWith("a numerical value")) {
      sound = isCount(value, syntax.contains("long") ? Long.SIZE : Integer.SIZE);
      form = "a whole number in digits alone, such as 4096, that fits " + syntax;
    } else if (syntax.equals("integer")) {
      // UCX would read 010 as 8.
      sound =
          value.matches("[-+]?(0|[1-9]\\d*)")
              ? new BigInteger(value).bitLength() < Integer.SIZE
              : value.matches("0x\\p{XDigit}{1,8}");
      form = "a whole number in digits alone, with no leading 0, such as 4096";
    } else if (syntax.startsWith("hex")) {
      sound = value.matches("0x\\p{XDigit}{1,8}");
    } else if (syntax.contains("floating point")) {
      sound = value.matches("[-+]?" + DECIMAL);
      form = "a number with a decimal point, such as 1.5";
    } else if (syntax.startsWith("time value")) {
      sound = value.matches("\\+?" + DECIMAL + "(m|s|[mun]s[a-z]*)?");
      form = "a number with s, ms, us or ns right after it, such as 1.5s";
    } else {
      sound = true;
    }
    return sound ? null : "write " + form;
  }

  /** To UCX, -1 is the largest value, and its users know that. */
  private static boolean isCount(String value, int bits) {
    return value.equals("-1")
        || (value.matches("\\+?\\d+") && new BigInteger(value).bitLength() <= bits);
  }

  private static boolean isSize(String value) {
    Matcher size = Pattern.compile("\\+?(\\d+)(?:([bkmgt])(?:b|bytes?)?)?").matcher(value);
    if (!size.matches()) {
      return value.equals("-1");
    }
    int power = size.group(2) == null ? 0 : UNITS.indexOf(size.group(2).toUpperCase(Locale.ROOT));
    return new BigInteger(size.group(1)).shiftLeft(10 * power).bitLength() <= Long.SIZE;
  }

  private static boolean isRange(String value, int highest) {
    Matcher range = Pattern.compile("(\\d{1,10})(?:\\s*-\\s*(\\d{1,10}))?").matcher(value);
    if (!range.matches()) {
      return false;
    }
    long first = Long.parseLong(range.group(1));
    long last = range.group(2) == null ? first : Long.parseLong(range.group(2));
    return first <= last && last <= highest;
  }
}
