package dev.ucxjava.cuda.internal;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Where to look for the CUDA runtime, and in what order. */
record RuntimeSearch(Map<String, String> environment, @Nullable String property) {
  private static final String PROPERTY = "ucxjava.cuda.library.path";
  private static final String VARIABLE = "UCX_JAVA_CUDA_LIBRARY_PATH";
  private static final int NEWEST = 13;
  private static final int OLDEST = 12;

  static RuntimeSearch ofThisProcess() {
    return new RuntimeSearch(System.getenv(), System.getProperty(PROPERTY));
  }

  /** Paths and bare library names, best first, of the runtimes that the driver can serve. */
  List<String> candidates(int driverMajor, Function<String, Optional<Path>> loadedFile) {
    List<String> names =
        Stream.of(NEWEST, OLDEST)
            .filter(major -> major <= driverMajor)
            .map(major -> "libcudart.so." + major)
            .toList();
    String chosen = property != null ? property : environment.getOrDefault(VARIABLE, "");
    if (!chosen.isEmpty()) {
      return inFolder(Path.of(chosen), names);
    }
    var candidates = new ArrayList<String>();
    // Share the runtime that another library has brought.
    names.forEach(name -> loadedFile.apply(name).ifPresent(file -> candidates.add("" + file)));
    candidates.addAll(names);
    folder("CUDA_HOME", "lib64").ifPresent(folder -> candidates.addAll(inFolder(folder, names)));
    folder("CONDA_PREFIX", "lib").ifPresent(folder -> candidates.addAll(inFolder(folder, names)));
    candidates.addAll(inFolder(Path.of("/usr/local/cuda/lib64"), names));
    return candidates;
  }

  static String describeFailure(int driverMajor, List<String> tried) {
    if (driverMajor < OLDEST) {
      return "the NVIDIA driver is older than CUDA " + OLDEST + ", or is a stub; upgrade it";
    }
    return "no CUDA runtime was found among %s; install one, or name its folder in %s or -D%s"
        .formatted(tried, VARIABLE, PROPERTY);
  }

  private Optional<Path> folder(String variable, String child) {
    return Optional.ofNullable(environment.get(variable))
        .filter(root -> !root.isEmpty())
        .map(root -> Path.of(root, child));
  }

  private static List<String> inFolder(Path folder, List<String> names) {
    return names.stream().map(name -> folder.toAbsolutePath().resolve(name).toString()).toList();
  }
}
