package dev.ucxjava.bench.run;

import dev.ucxjava.cli.Sizes;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** The message sizes to measure, in ascending order. */
public record SizeList(List<Long> sizes) {
  public static final String SYNTAX =
      "a size, a list as in 8,4k,1m, or a range that doubles, as in 8..1m.";

  /** Reads {@link #SYNTAX}. A range always includes its two ends. */
  public static final class Converter implements ITypeConverter<SizeList> {
    @Override
    public SizeList convert(String text) {
      List<Long> sizes = new ArrayList<>();
      for (String part : text.split(",", -1)) {
        String[] ends = part.split("\\.\\.", 2);
        long first = Sizes.parse(ends[0]);
        long last = Sizes.parse(ends[ends.length - 1]);
        if (first > last) {
          throw new TypeConversionException("the range '" + part + "' runs backwards");
        }
        for (long size = first; size >= 0 && size < last; size = size == 0 ? 1 : size * 2) {
          sizes.add(size);
        }
        sizes.add(last);
      }
      return new SizeList(sizes.stream().distinct().sorted().toList());
    }
  }
}
