package dev.ucxjava.internal.loader;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import dev.ucxjava.UcxUnavailableException;
import dev.ucxjava.UcxVersion;
import dev.ucxjava.internal.bindings.ucp.Ucp;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.nio.file.Files;
import java.nio.file.Path;

/** Brings UCX into the process without disturbing the JVM. */
final class UcxLinker {
  private UcxLinker() {}

  /**
   * Loads the folder's libraries and returns their version.
   *
   * @param resident whether other code has loaded libucs already
   * @throws UnsatisfiedLinkError with the dynamic linker's reason
   */
  static UcxVersion link(UcxFolder folder, boolean resident) {
    // libucs parses its settings as it is loaded.
    Runnable loading = () -> NeutralLocale.call(() -> loadLibraries(folder));
    if (resident) {
      loading.run();
    } else {
      LoadTimeDefaults.around(loading);
    }
    if (SymbolLookup.loaderLookup().find("ucp_get_version").isEmpty()) {
      throw new UnsatisfiedLinkError("libucp.so.0 is not UCX: it has no ucp_get_version");
    }
    if (resident && System.getenv("UCX_ERROR_SIGNALS") == null) {
      Ucp.ucs_debug_disable_signals(); // Too late to keep the handlers out, so remove them.
    }
    return version();
  }

  /**
   * Loads each library after those it needs, so that none relies on an RPATH: Debian's have none.
   */
  private static UcxFolder loadLibraries(UcxFolder folder) {
    try {
      load(folder.libucm());
    } catch (UnsatisfiedLinkError alone) {
      // libucm also calls libucs. If it was linked to bind at once, it loads only as its
      // dependency.
      loadTogether(folder, alone);
    }
    load(folder.libucs());
    load(folder.libuct());
    load(folder.libucp());
    return folder;
  }

  private static void loadTogether(UcxFolder folder, UnsatisfiedLinkError alone) {
    String remedy = "; if the files are sound, add the folder to LD_LIBRARY_PATH";
    try {
      load(folder.libucs());
    } catch (UnsatisfiedLinkError e) {
      throw new UnsatisfiedLinkError(alone.getMessage() + "; " + e.getMessage() + remedy);
    }
    Path resident = SystemLibraries.residentFolder();
    if (resident != null && !isSameFile(new UcxFolder(resident).libucm(), folder.libucm())) {
      throw new UnsatisfiedLinkError("libucs.so.0 took its libucm from " + resident + remedy);
    }
  }

  private static boolean isSameFile(Path one, Path other) {
    try {
      return Files.isSameFile(one, other);
    } catch (IOException e) {
      return false;
    }
  }

  private static void load(Path library) {
    try {
      // The bindings find symbols through the class loader.
      System.load(library.toString());
    } catch (UnsatisfiedLinkError e) {
      // The JVM has no type for this failure.
      if (String.valueOf(e.getMessage()).contains("in another classloader")) {
        throw new UcxUnavailableException(
            "Cannot load UCX: "
                + library
                + " is already loaded in another class loader, and the JVM allows only one. Put"
                + " ucx-java in a parent loader that the applications share, and take it out of"
                + " each of them. If an application was redeployed, restart the JVM.");
      }
      throw e;
    }
    // UCX patches libc and runs threads, so it must outlive a class loader that is collected.
    var _ = SymbolLookup.libraryLookup(library, Arena.global());
  }

  private static UcxVersion version() {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment major = arena.allocate(JAVA_INT);
      MemorySegment minor = arena.allocate(JAVA_INT);
      MemorySegment release = arena.allocate(JAVA_INT);
      Ucp.ucp_get_version(major, minor, release);
      return new UcxVersion(
          major.get(JAVA_INT, 0), minor.get(JAVA_INT, 0), release.get(JAVA_INT, 0));
    }
  }
}
