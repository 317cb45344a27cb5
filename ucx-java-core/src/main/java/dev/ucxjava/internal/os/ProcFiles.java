package dev.ucxjava.internal.os;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.FileInputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;

/** Reads {@code /proc}, where anything may vanish. Unlike NIO's, these calls ignore interrupts. */
public final class ProcFiles {
  public static final Path ROOT = Path.of("/proc");
  public static final Path SELF = ROOT.resolve("self");

  private ProcFiles() {}

  /** The file's text, or nothing if it is gone or unreadable. */
  public static String read(Path file) {
    try (var input = new FileInputStream(file.toFile())) {
      return new String(input.readAllBytes(), ISO_8859_1);
    } catch (IOException e) {
      return "";
    }
  }

  /** The folder's processes or threads. */
  public static List<Path> numbered(Path folder) {
    String[] names = folder.toFile().list((_, name) -> Character.isDigit(name.charAt(0)));
    return names == null ? List.of() : Arrays.stream(names).map(folder::resolve).toList();
  }
}
