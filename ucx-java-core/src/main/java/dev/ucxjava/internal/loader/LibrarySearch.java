package dev.ucxjava.internal.loader;

import dev.ucxjava.UcxInstallation.Source;
import dev.ucxjava.UcxUnavailableException;
import dev.ucxjava.UcxVersion;
import dev.ucxjava.internal.os.Descriptors;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** One pass over the places where UCX may be, with a record of what each one gave. */
final class LibrarySearch {
  static final String PATH_VARIABLE = "UCX_JAVA_LIBRARY_PATH";
  private static final String PATH_PROPERTY = "ucxjava.library.path";
  private static final String USE_BUNDLED = "bundled";
  private static final UcxVersion OLDEST = new UcxVersion(1, 13, 0);

  private static final String REMEDY =
      "Put dev.ucxjava:ucx-java-native on the class path, install UCX 1.13 or later"
          + " (apt-get install libucx0, dnf install ucx), or set -D"
          + PATH_PROPERTY
          + " or "
          + PATH_VARIABLE
          + " to a folder that holds libucp.so.0, or to \"bundled\" to pass over the system's UCX.";

  private final List<String> attempts = new ArrayList<>();

  UcxLibrary run() {
    requireLinux();
    requireNativeAccess();
    // Unlike a failed search, this refusal is not final.
    Descriptors.require("loading UCX", 0);
    String setting = "-D" + PATH_PROPERTY;
    String configured = System.getProperty(PATH_PROPERTY, "");
    if (configured.isEmpty()) {
      setting = PATH_VARIABLE;
      configured = System.getenv().getOrDefault(PATH_VARIABLE, "");
    }
    attempts.add(setting(setting, configured));

    UcxLibrary library;
    Path resident = SystemLibraries.residentFolder();
    if (resident != null) {
      // The dynamic linker would tie any other libucp to the libucs that is already there.
      library = tryFolder(new UcxFolder(resident), Source.ALREADY_LOADED);
    } else if (configured.isEmpty()) {
      library = trySystemThenBundled();
    } else if (configured.equals(USE_BUNDLED)) {
      library = tryBundled();
    } else {
      // No fallback: running on another UCX than the one asked for would hide the mistake.
      library = tryFolder(new UcxFolder(Path.of(configured)), Source.CONFIGURED);
    }
    if (library == null) {
      throw unavailable();
    }
    return library;
  }

  private static String setting(String name, String value) {
    return value.isEmpty()
        ? "-D" + PATH_PROPERTY + " and " + PATH_VARIABLE + ": not set"
        : name + ": " + value;
  }

  private @Nullable UcxLibrary trySystemThenBundled() {
    List<UcxFolder> folders = SystemLibraries.ucxFolders();
    if (folders.isEmpty()) {
      attempts.add("system: no libucp.so.0 in " + SystemLibraries.describeSearchPath());
    }
    // UCX cannot be unloaded, so one that looks too old is loaded only when nothing else is left.
    List<UcxFolder> doubtful = new ArrayList<>();
    for (UcxFolder folder : folders) {
      if (folder.looksTooOld()) {
        note(Source.SYSTEM, folder, "put last, as it looks older than " + OLDEST);
        doubtful.add(folder);
        continue;
      }
      UcxLibrary library = tryFolder(folder, Source.SYSTEM);
      if (library != null) {
        return library;
      }
    }
    UcxLibrary bundled = tryBundled();
    return bundled != null || doubtful.isEmpty()
        ? bundled
        : tryFolder(doubtful.getFirst(), Source.SYSTEM);
  }

  private @Nullable UcxLibrary tryBundled() {
    try {
      BundledUcx bundle = BundledUcx.find();
      UcxFolder folder = bundle.unpack(attempts);
      VerbsLibrary.provide(bundle, folder.path().resolveSibling(""), attempts);
      return tryFolder(folder, Source.BUNDLED);
    } catch (IOException e) {
      attempts.add("bundled: " + e.getMessage());
      return null;
    }
  }

  /** Returns null if the folder is unusable and the process is as it was. */
  private @Nullable UcxLibrary tryFolder(UcxFolder folder, Source source) {
    String defect = folder.defect();
    if (defect != null) {
      note(source, folder, defect);
      return null;
    }
    UserSettings settings = new UserSettings(folder, System.getenv());
    LoadTimeDefaults.requireHarmless(settings);
    UcxVersion version;
    try {
      version = UcxLinker.link(folder, source == Source.ALREADY_LOADED);
    } catch (UnsatisfiedLinkError e) {
      note(source, folder, String.valueOf(e.getMessage()));
      if (SystemLibraries.residentFolder() != null) {
        throw unavailable(); // Part of this installation is loaded, and would mix with the next.
      }
      return null;
    }
    if (version.compareTo(OLDEST) < 0) {
      note(source, folder, "UCX " + version + " is too old, the oldest supported is " + OLDEST);
      throw unavailable();
    }
    note(source, folder, "loaded UCX " + version);
    return new UcxLibrary(folder.libucp(), source, version, attempts, settings);
  }

  private void note(Source source, UcxFolder folder, String outcome) {
    String origin = source.name().toLowerCase(Locale.ROOT).replace('_', ' ');
    attempts.add(origin + " " + folder.path() + ": " + outcome);
  }

  private UcxUnavailableException unavailable() {
    return new UcxUnavailableException(
        "Cannot load UCX. Tried:\n  " + String.join("\n  ", attempts) + "\n" + REMEDY);
  }

  private static void requireLinux() {
    String system = System.getProperty("os.name");
    if (!"Linux".equals(system)) {
      throw new UcxUnavailableException("UCX runs on Linux only, and this is " + system);
    }
  }

  // Probed here because a denial inside a binding's initialiser would not name the flag.
  private static void requireNativeAccess() {
    try {
      var _ = MemorySegment.NULL.reinterpret(0);
    } catch (IllegalCallerException e) {
      Module module = LibrarySearch.class.getModule();
      throw new UcxUnavailableException(
          "Cannot load UCX: the JVM denies native access. Start it with --enable-native-access="
              + (module.isNamed() ? module.getName() : "ALL-UNNAMED"));
    }
  }
}
