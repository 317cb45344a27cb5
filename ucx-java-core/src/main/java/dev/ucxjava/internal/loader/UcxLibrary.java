package dev.ucxjava.internal.loader;

import dev.ucxjava.UcxInstallation.Source;
import dev.ucxjava.UcxUnavailableException;
import dev.ucxjava.UcxVersion;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The one UCX of this process. Call {@link #load()} before any binding: a function that is called
 * earlier stays unresolved for good.
 */
public final class UcxLibrary {
  private static volatile @Nullable UcxLibrary loaded;

  // Kept because a second try could mix the libraries of two installations.
  private static @Nullable String failure;

  private final Path path;
  private final Source source;
  private final UcxVersion version;
  private final List<String> attempts;
  private final UserSettings settings;

  UcxLibrary(
      Path path, Source source, UcxVersion version, List<String> attempts, UserSettings settings) {
    this.settings = settings;
    this.path = path;
    this.source = source;
    this.version = version;
    this.attempts = List.copyOf(attempts);
  }

  /**
   * Loads UCX on the first call, from any thread, and repeats that outcome on later ones.
   *
   * @throws UcxUnavailableException if there is no usable UCX
   */
  public static UcxLibrary load() {
    UcxLibrary library = loaded;
    return library != null ? library : loadOnce();
  }

  private static synchronized UcxLibrary loadOnce() {
    if (failure != null) {
      throw new UcxUnavailableException(failure);
    }
    UcxLibrary library = loaded;
    if (library == null) {
      try {
        library = new LibrarySearch().run();
      } catch (UcxUnavailableException e) {
        failure = e.getMessage();
        throw e;
      }
      loaded = library;
    }
    return library;
  }

  /**
   * Runs {@code action} on this thread, platform or virtual, with libc's locale set to "C". Needed
   * around every call in which UCX parses settings, since it rejects its own defaults under a
   * decimal comma.
   */
  public static <T extends @Nullable Object> T inCLocale(Supplier<T> action) {
    return NeutralLocale.call(action);
  }

  /** The variables that were added to the environment while UCX was loaded. */
  public static Map<String, String> variablesSet() {
    return Map.copyOf(LoadTimeDefaults.APPLIED);
  }

  /** The user's variables and files, as they were when UCX read them. */
  public UserSettings settings() {
    return settings;
  }

  /** The file {@code libucp.so.0} that is in use. */
  public Path path() {
    return path;
  }

  public Source source() {
    return source;
  }

  public UcxVersion version() {
    return version;
  }

  /** One line for each place that was tried and what came of it, in order. */
  public List<String> attempts() {
    return attempts;
  }

  @Override
  public String toString() {
    return "UCX " + version + " at " + path;
  }
}
