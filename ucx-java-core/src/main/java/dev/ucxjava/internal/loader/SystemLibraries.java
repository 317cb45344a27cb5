package dev.ucxjava.internal.loader;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the dynamic linker has loaded and where it would look, found without loading anything. */
final class SystemLibraries {
  private static final String LINKER_CACHE = "/etc/ld.so.cache";
  private static final List<String> DEFAULT_FOLDERS = List.of("/usr/lib64", "/usr/lib");

  private SystemLibraries() {}

  /** The folders with a libucp, in the dynamic linker's order. */
  static List<UcxFolder> ucxFolders() {
    List<UcxFolder> folders = new ArrayList<>();
    for (Path folder : foldersWith("libucp.so.0")) {
      folders.add(new UcxFolder(folder));
    }
    return folders;
  }

  /** The folders with a library of that name, in the dynamic linker's order. */
  static List<Path> foldersWith(String library) {
    Set<String> names = new LinkedHashSet<>(List.of(libraryPath().split(":")));
    names.remove("");
    // The cache has had several formats, but each holds full paths as C strings.
    String cache = read(LINKER_CACHE);
    String file = "/" + library + "\0";
    for (int at = cache.indexOf(file); at >= 0; at = cache.indexOf(file, at + 1)) {
      names.add(cache.substring(cache.lastIndexOf('\0', at) + 1, at));
    }
    names.addAll(DEFAULT_FOLDERS);

    List<Path> folders = new ArrayList<>();
    for (String name : names) {
      Path path = toPath(name);
      if (path != null && Files.exists(path.resolve(library))) {
        folders.add(path);
      }
    }
    return folders;
  }

  static String describeSearchPath() {
    return "LD_LIBRARY_PATH ("
        + (libraryPath().isEmpty() ? "not set" : libraryPath())
        + "), "
        + LINKER_CACHE
        + ", "
        + String.join(", ", DEFAULT_FOLDERS);
  }

  /** The folder of a UCX that is mapped into this process, or null. */
  static @Nullable Path residentFolder() {
    // Every other UCX library needs libucm.
    return residentFolder("libucm.so");
  }

  /** The folder of a mapped library whose name starts so, or null. */
  static @Nullable Path residentFolder(String library) {
    String maps = read("/proc/self/maps");
    int at = maps.indexOf("/" + library);
    return at < 0
        ? null
        : toPath(maps.substring(maps.indexOf('/', maps.lastIndexOf('\n', at)), at));
  }

  private static String libraryPath() {
    return System.getenv().getOrDefault("LD_LIBRARY_PATH", "");
  }

  private static @Nullable Path toPath(String name) {
    try {
      return Path.of(name);
    } catch (InvalidPathException e) {
      return null; // Not expressible in the JVM's file name encoding.
    }
  }

  private static String read(String file) {
    try {
      return new String(Files.readAllBytes(Path.of(file)), UTF_8);
    } catch (IOException e) {
      return ""; // Minimal images have no linker cache.
    }
  }
}
