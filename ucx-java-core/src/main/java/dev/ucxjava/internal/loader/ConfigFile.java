package dev.ucxjava.internal.loader;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What UCX makes of one {@code ucx.conf}. It reads the file by itself and tells nobody which lines
 * it took, so the rules of its ucs/config/ini.c are repeated here.
 */
final class ConfigFile {
  private static final String BYTE_ORDER_MARK = "\uFEFF";
  private static final int MOST_BYTES = 1 << 20;
  private static final int LONGEST_LINE = 199;

  /** A name, "=" or ":", a value, and perhaps a comment that starts with a space and ";". */
  private static final Pattern ASSIGNMENT = Pattern.compile("(?s)([^=:]*)[=:](.*?)(?:\\s;.*)?");

  /** These keep the rest of a section to some machines. */
  private static final Set<String> FILTERS = Set.of("CPU vendor", "CPU model", "Product name");

  final List<WrittenSetting> settings = new ArrayList<>();
  final List<IgnoredSetting> ignored = new ArrayList<>();

  private String previousName = "";
  private boolean filtered;

  ConfigFile(Path file) {
    String text;
    try (InputStream in = Files.newInputStream(file)) {
      text = new String(in.readNBytes(MOST_BYTES), UTF_8);
    } catch (IOException e) {
      ignore(file.toString(), "it cannot be read (" + e + ")");
      return;
    }
    if (text.contains("\0")) {
      ignore(file.toString(), "it is not plain text, but perhaps UTF-16; save it as UTF-8");
      return;
    }
    String[] lines = text.substring(text.startsWith(BYTE_ORDER_MARK) ? 1 : 0).split("\n", -1);
    for (int i = 0; i < lines.length; i++) {
      read(lines[i], file + " line " + (i + 1));
    }
  }

  private void read(String whole, String place) {
    String line = whole.trim();
    boolean comment = line.startsWith("#") || line.startsWith(";");
    if (line.contains("\r")) {
      ignore(place, "a carriage return alone ends no line; save the file with Unix line ends");
    } else if (!comment && whole.stripTrailing().getBytes(UTF_8).length > LONGEST_LINE) {
      ignore(place, "UCX cuts it after " + LONGEST_LINE + " bytes; use a variable");
    }
    if (comment || line.isEmpty()) {
      return;
    }
    if (!previousName.isEmpty() && !whole.startsWith(line)) {
      ignore(
          place, "UCX takes an indented line for the value of " + previousName + "; unindent it");
      add(previousName, line, place);
      return;
    }
    Matcher assignment = ASSIGNMENT.matcher(line);
    if (line.startsWith("[")) {
      previousName = "";
      filtered = false;
    } else if (assignment.matches()) {
      assign(assignment.group(1).trim(), assignment.group(2).trim(), place);
    } else {
      ignore(place, "it is no setting; write UCX_NAME=value, or start a comment with #");
    }
  }

  private void assign(String name, String value, String place) {
    previousName = name;
    if (FILTERS.contains(name)) {
      filtered = true;
    } else if (name.startsWith("UCX_")) {
      add(name, value, place);
    } else if (name.contains(BYTE_ORDER_MARK)) {
      ignore(place, "it starts with a byte-order mark, which is invisible; type the line again");
    } else {
      String key = name.toUpperCase(Locale.ROOT).replaceAll("^.*\\s|[^A-Z0-9_]", "");
      String meant = "UCX_" + key.replaceFirst("^.*UCX_?", "");
      ignore(place, "UCX reads only lines that start with UCX_; write " + meant + "=" + value);
    }
  }

  /** Only UCX knows whether a filtered section is for this machine. */
  private void add(String name, String value, String place) {
    if (!filtered && name.startsWith("UCX_")) {
      settings.add(new WrittenSetting(name, value, place));
    }
  }

  private void ignore(String place, String reason) {
    ignored.add(new IgnoredSetting(place, reason));
  }
}
