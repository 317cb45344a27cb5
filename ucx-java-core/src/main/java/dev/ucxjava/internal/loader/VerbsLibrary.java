package dev.ucxjava.internal.loader;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.SymbolLookup;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Gives the bundled UCX an rdma-core that its modules can link with: the host's if that will do, or
 * else the bundle's. The dynamic linker prefers a loaded library to any file of the same name, so
 * loading the bundle's first is all that it takes, and the environment stays as it is.
 */
final class VerbsLibrary {
  /** The bundle's folder with rdma-core, which is unpacked only when it is chosen. */
  static final String FOLDER = "verbs/";

  /** The bundle's file with a library on each line, and the symbol versions needed of it. */
  private static final String NEEDS = "verbs-needs";

  private static final String LIBRARY = "libibverbs.so.1";
  private static final Path DEVICES = Path.of("/dev/infiniband");
  private static final String ELF_64 = "\177ELF\2";

  private VerbsLibrary() {}

  /**
   * Makes the choice before UCX is loaded, and adds it to {@code log}. A failure costs only RDMA.
   *
   * @param home where the bundle has been unpacked
   */
  static void provide(BundledUcx bundle, Path home, List<String> log) {
    if (!Files.exists(DEVICES) || !Files.exists(home.resolve(NEEDS))) {
      return;
    }
    try {
      log.add("verbs: " + choose(bundle, home));
    } catch (IOException | IllegalArgumentException e) {
      log.add("verbs: the bundled library did not load, so there is no RDMA: " + e);
    }
  }

  private static String choose(BundledUcx bundle, Path home) throws IOException {
    Path resident = SystemLibraries.residentFolder("libibverbs.so");
    if (resident != null) {
      return "the library in " + resident + ", which other code has loaded";
    }
    String lack = lackOfTheHost(Files.readAllLines(home.resolve(NEEDS)));
    if (lack == null) {
      return "the host's library, which is new enough";
    }
    bundle.unpackVerbs(home);
    load(home.resolve(FOLDER));
    return "the bundled library, as " + lack;
  }

  /** Says why the host's rdma-core will not do, or returns null. */
  private static @Nullable String lackOfTheHost(List<String> needs) throws IOException {
    for (String line : needs) {
      List<String> words = List.of(line.split(" "));
      String lack = lackOf(words.getFirst(), words.subList(1, words.size()));
      if (lack != null) {
        return lack;
      }
    }
    return null;
  }

  private static @Nullable String lackOf(String name, List<String> versions) throws IOException {
    for (Path folder : SystemLibraries.foldersWith(name)) {
      Path file = folder.resolve(name);
      String contents = Files.isReadable(file) ? Files.readString(file, ISO_8859_1) : "";
      // The dynamic linker too passes over a library that it cannot read, or one for 32 bits.
      if (contents.startsWith(ELF_64)) {
        return versions.stream()
            .filter(version -> !contents.contains("\0" + version + "\0"))
            .findFirst()
            .map(version -> file + " lacks " + version)
            .orElse(null);
      }
    }
    return "the host has no " + name;
  }

  /** Each provider registers itself, so libibverbs has no need to look for any. */
  private static void load(Path folder) throws IOException {
    keepLoaded(folder.resolve(LIBRARY));
    keepLoaded(folder.resolve("librdmacm.so.1"));
    try (DirectoryStream<Path> providers =
        Files.newDirectoryStream(folder.resolve("providers"), "lib*")) {
      providers.forEach(VerbsLibrary::keepLoaded);
    }
  }

  private static void keepLoaded(Path library) {
    var _ = SymbolLookup.libraryLookup(library, Arena.global());
  }
}
