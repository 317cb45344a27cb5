package dev.ucxjava.internal.loader;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A folder that should hold UCX's libraries, and what can be told without loading them. */
record UcxFolder(Path path) {
  private static final String ELF_MAGIC = "\177ELF";

  // First exported by UCX 1.13. Exported names lie within the first 100 KiB of libucp.
  private static final String SYMBOL_SINCE_1_13 = "ucp_memh_get_slow";
  private static final int SYMBOL_SEARCH_BYTES = 256 * 1024;

  UcxFolder {
    path = path.toAbsolutePath();
  }

  Path libucp() {
    return path.resolve("libucp.so.0");
  }

  Path libuct() {
    return path.resolve("libuct.so.0");
  }

  Path libucs() {
    return path.resolve("libucs.so.0");
  }

  Path libucm() {
    return path.resolve("libucm.so.0");
  }

  /** Says why loading from here cannot work, or returns null. */
  @Nullable String defect() {
    if (!Files.isDirectory(path)) {
      return Files.exists(path) ? "is a file, not a folder" : "no such folder";
    }
    for (Path library : List.of(libucp(), libuct(), libucs(), libucm())) {
      if (!Files.exists(library)) {
        return "holds no " + library.getFileName();
      }
      try {
        if (!head(library, ELF_MAGIC.length()).equals(ELF_MAGIC)) {
          return library.getFileName() + " is not a shared library";
        }
      } catch (IOException e) {
        return "cannot read " + library.getFileName() + " (" + e + ")";
      }
    }
    return null;
  }

  /** A guess, since only a loaded UCX tells its version. */
  boolean looksTooOld() {
    try {
      return defect() == null && !head(libucp(), SYMBOL_SEARCH_BYTES).contains(SYMBOL_SINCE_1_13);
    } catch (IOException e) {
      return false; // Loading reports it.
    }
  }

  private static String head(Path file, int length) throws IOException {
    try (InputStream in = Files.newInputStream(file)) {
      return new String(in.readNBytes(length), ISO_8859_1);
    }
  }
}
