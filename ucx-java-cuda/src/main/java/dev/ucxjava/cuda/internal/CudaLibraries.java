package dev.ucxjava.cuda.internal;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import dev.ucxjava.cuda.internal.bindings.driver.Driver;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Loads the driver and a CUDA runtime, once. Starts neither: no GPU is touched. */
public final class CudaLibraries {
  private static final String DRIVER = "libcuda.so.1";
  private static final Optional<String> FAILURE = loadAll();

  private CudaLibraries() {}

  /** Loads the libraries if that was not tried yet, and says why it failed, if it did. */
  public static Optional<String> failure() {
    return FAILURE;
  }

  /** Loads a library for good, by path or by the name the dynamic linker knows it under. */
  static boolean tryLoad(String library) {
    try {
      SymbolLookup.libraryLookup(library, Arena.global());
      return true;
    } catch (IllegalArgumentException e) {
      return false;
    }
  }

  /** The file of a library that this process has loaded and whose name starts as given. */
  static Optional<Path> loadedFile(String name) {
    try (Stream<String> mappings = Files.lines(Path.of("/proc/self/maps"))) {
      return mappings
          .filter(line -> line.contains("/" + name))
          .map(line -> Path.of(line.substring(line.indexOf('/'))))
          .findFirst();
    } catch (IOException | UncheckedIOException e) {
      return Optional.empty();
    }
  }

  private static Optional<String> loadAll() {
    try {
      // A generated class that fails to link stays broken and hides the cause, so probe first.
      if (!tryLoad(DRIVER)) {
        return Optional.of("the NVIDIA driver (" + DRIVER + ") is not installed");
      }
      return loadRuntime();
    } catch (IllegalCallerException e) {
      return Optional.of(
          "native access is denied; run with --enable-native-access=dev.ucxjava,dev.ucxjava.cuda"
              + " (ALL-UNNAMED on the class path)");
    } catch (UnsatisfiedLinkError e) {
      return Optional.of("the CUDA runtime cannot be loaded: " + e.getMessage());
    }
  }

  private static Optional<String> loadRuntime() {
    var search = RuntimeSearch.ofThisProcess();
    int driverMajor = driverVersion() / 1000;
    List<String> candidates = search.candidates(driverMajor, CudaLibraries::loadedFile);
    for (String candidate : candidates) {
      if (tryLoad(candidate)) {
        // The bindings look symbols up through the class loader, which needs an absolute path.
        Optional<Path> file =
            candidate.startsWith("/") ? Optional.of(Path.of(candidate)) : loadedFile(candidate);
        if (file.isPresent()) {
          System.load(file.get().toString());
          return Optional.empty();
        }
      }
    }
    return Optional.of(RuntimeSearch.describeFailure(driverMajor, candidates));
  }

  private static int driverVersion() {
    try (var arena = Arena.ofConfined()) {
      MemorySegment version = arena.allocate(JAVA_INT);
      return Driver.cuDriverGetVersion(version) == 0 ? version.get(JAVA_INT, 0) : 0;
    }
  }
}
