package dev.ucxjava.internal.loader;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.module.ModuleFinder;
import java.lang.module.ModuleReader;
import java.lang.module.ModuleReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The UCX inside the ucx-java-native jar. It is unpacked into a folder named after its digest, and
 * each file appears whole or not at all. So JVMs that start together need no lock, later ones copy
 * nothing, and what a temp cleaner removes is put back.
 */
final class BundledUcx {
  private static final String PLATFORM = "linux-" + System.getProperty("os.arch");
  private static final String MODULE = "dev.ucxjava.natives";
  private static final String RESOURCES = "META-INF/ucx-java/" + PLATFORM + "/";

  private record Entry(String name, long size) {
    boolean isVerbs() {
      return name.startsWith(VerbsLibrary.FOLDER);
    }
  }

  private final String digest;
  private final List<Entry> entries;

  private BundledUcx(String digest, List<Entry> entries) {
    this.digest = digest;
    this.entries = entries;
  }

  /** Reads the jar's index: the digest, then a line with the size and name of each file. */
  static BundledUcx find() throws IOException {
    List<String> lines;
    try (InputStream index = open("index")) {
      lines = List.of(new String(index.readAllBytes(), UTF_8).split("\n"));
    }
    List<Entry> entries = new ArrayList<>();
    for (String line : lines.subList(1, lines.size())) {
      String[] fields = line.split(" ", 2);
      try {
        entries.add(new Entry(fields[1], Long.parseLong(fields[0])));
      } catch (NumberFormatException | IndexOutOfBoundsException e) {
        throw new IOException("ucx-java-native is damaged: its index has the line " + line, e);
      }
    }
    return new BundledUcx(lines.getFirst(), entries);
  }

  /** Unpacks into the first cache folder that works, adding each that does not to {@code log}. */
  UcxFolder unpack(List<String> log) throws IOException {
    for (Path cache : CacheFolders.candidates()) {
      try {
        CacheFolders.claim(cache);
        return unpackInto(cache.resolve("ucx-" + digest));
      } catch (IOException e) {
        // The messages of its subclasses are a bare path.
        String reason = e.getClass() == IOException.class ? e.getMessage() : e.toString();
        log.add("bundled, unpacking into " + cache + ": " + reason);
      }
    }
    throw new IOException(
        "nowhere to unpack it; set -D"
            + CacheFolders.PROPERTY
            + " to a folder that only this user can write, on a file system that allows execution");
  }

  /** Adds rdma-core to a bundle that has been unpacked into {@code home}. */
  void unpackVerbs(Path home) throws IOException {
    for (Entry entry : entries) {
      if (entry.isVerbs()) {
        restore(entry, home);
      }
    }
  }

  private UcxFolder unpackInto(Path home) throws IOException {
    for (Entry entry : entries) {
      if (!entry.isVerbs()) {
        restore(entry, home);
      }
    }
    UcxFolder folder = new UcxFolder(home.resolve("lib"));
    if (!Files.isExecutable(folder.libucp())) {
      throw new IOException("its file system does not allow execution (noexec)");
    }
    return folder;
  }

  private static void restore(Entry entry, Path home) throws IOException {
    Path file = home.resolve(entry.name());
    if (!isWhole(entry, file)) {
      write(entry, file);
    }
  }

  private static boolean isWhole(Entry entry, Path file) throws IOException {
    return Files.isRegularFile(file) && Files.size(file) == entry.size();
  }

  private static void write(Entry entry, Path file) throws IOException {
    Path folder = Files.createDirectories(file.resolveSibling(""), CacheFolders.USER_ONLY);
    Path partial = Files.createTempFile(folder, ".", ".partial", CacheFolders.USER_ONLY);
    try {
      try (InputStream in = open(entry.name());
          OutputStream out = Files.newOutputStream(partial)) {
        if (in.transferTo(out) != entry.size()) {
          throw new IOException("ucx-java-native is damaged: wrong size of " + entry.name());
        }
      }
      publish(entry, partial, file);
    } finally {
      Files.deleteIfExists(partial);
    }
  }

  // Linking never replaces a file. On NFS, replacing one crashes the hosts that have it mapped.
  private static void publish(Entry entry, Path partial, Path file) throws IOException {
    try {
      Files.createLink(file, partial);
    } catch (IOException | UnsupportedOperationException e) {
      // Another JVM was first, the file is damaged, or the file system has no links.
      if (!isWhole(entry, file)) {
        Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
      }
    }
  }

  private static InputStream open(String name) throws IOException {
    InputStream in = BundledUcx.class.getClassLoader().getResourceAsStream(RESOURCES + name);
    if (in == null) {
      in = openInUnresolvedModule(RESOURCES + name);
    }
    if (in == null) {
      throw new IOException(
          "no ucx-java-native for "
              + PLATFORM
              + " on the class path, on the module path or in the runtime image ("
              + RESOURCES
              + name
              + ")");
    }
    return in;
  }

  /**
   * The JVM leaves out a module that nothing requires, be it on the module path or in jlink's
   * image.
   */
  private static @Nullable InputStream openInUnresolvedModule(String resource) throws IOException {
    String[] entries = System.getProperty("jdk.module.path", "").split(File.pathSeparator, -1);
    Path[] paths =
        Stream.of(entries).filter(entry -> !entry.isEmpty()).map(Path::of).toArray(Path[]::new);
    ModuleReference module =
        ModuleFinder.compose(ModuleFinder.of(paths), ModuleFinder.ofSystem())
            .find(MODULE)
            .orElse(null);
    if (module == null) {
      return null;
    }
    try (ModuleReader reader = module.open();
        InputStream in = reader.open(resource).orElse(null)) {
      return in == null ? null : new ByteArrayInputStream(in.readAllBytes());
    }
  }
}
