package dev.ucxjava.cli;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Sizes as people type and read them. Every unit is a power of 1024 bytes, as in UCX. */
public final class Sizes implements ITypeConverter<Long> {
  private static final String PREFIXES = "KMGT";
  private static final Pattern SIZE =
      Pattern.compile("(\\d+(?:\\.\\d+)?) *(?:([KMGT])I?)?B?", Pattern.CASE_INSENSITIVE);

  @Override
  public Long convert(String text) {
    return parse(text);
  }

  /** Reads {@code 8}, {@code 64k}, {@code 1Gb}, {@code 1.5 GiB} and the like. */
  public static long parse(String text) {
    Matcher size = SIZE.matcher(text.strip().replace("_", ""));
    if (!size.matches()) {
      throw new TypeConversionException("'" + text + "' is no size; write 8, 64k or 1 GiB");
    }
    String prefix = size.group(2);
    int power = prefix == null ? 0 : PREFIXES.indexOf(prefix.toUpperCase(Locale.ROOT)) + 1;
    try {
      return new BigDecimal(size.group(1))
          .multiply(BigDecimal.valueOf(1L << (10 * power)))
          .setScale(0, power == 0 ? RoundingMode.UNNECESSARY : RoundingMode.HALF_UP)
          .longValueExact();
    } catch (ArithmeticException e) {
      throw new TypeConversionException("'" + text + "' is no whole number of bytes below 2^63");
    }
  }

  /** The exact size in the largest unit that divides it: {@code 64 KiB}, {@code 888884 B}. */
  public static String format(long bytes) {
    int power = bytes == 0 ? 0 : Math.min(Long.numberOfTrailingZeros(bytes) / 10, 4);
    return (bytes >> (10 * power)) + " " + unit(power);
  }

  /** A rounded rate, such as {@code 11.2 GiB/s}. */
  public static String rate(double bytesPerSecond) {
    int power = 0;
    double scaled = bytesPerSecond;
    for (; scaled >= 1024 && power < PREFIXES.length(); power++) {
      scaled /= 1024;
    }
    return String.format(Locale.ROOT, "%.1f %s/s", scaled, unit(power));
  }

  private static String unit(int power) {
    return power == 0 ? "B" : PREFIXES.charAt(power - 1) + "iB";
  }
}
