package dev.ucxjava;

import dev.ucxjava.internal.lane.ucx.UcxContexts;
import java.nio.file.Path;
import java.util.List;

/**
 * The UCX that this process runs on.
 *
 * @param version its version
 * @param path the file {@code libucp.so.0} that is in use
 * @param source how it was found
 * @param attempts a line, for people, on each place that was tried and what came of it, in order
 */
public record UcxInstallation(UcxVersion version, Path path, Source source, List<String> attempts) {
  /** Where a UCX comes from, in the order of the search. */
  public enum Source {
    /** Other code in this process had loaded it. */
    ALREADY_LOADED,
    /** The folder in {@code ucxjava.library.path} or {@code UCX_JAVA_LIBRARY_PATH}. */
    CONFIGURED,
    /** The dynamic linker's search path. */
    SYSTEM,
    /** The ucx-java-native jar. */
    BUNDLED
  }

  /** Keeps a copy of the list. */
  public UcxInstallation {
    attempts = List.copyOf(attempts);
  }

  /**
   * Loads UCX if need be, and describes it. For any thread.
   *
   * @throws UcxUnavailableException if UCX cannot be loaded
   */
  public static UcxInstallation load() {
    return UcxContexts.installation();
  }
}
