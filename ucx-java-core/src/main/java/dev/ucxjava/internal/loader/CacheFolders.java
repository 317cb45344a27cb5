package dev.ucxjava.internal.loader;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Where the bundled UCX may be unpacked. Code is run from there, so no other user may write it. */
final class CacheFolders {
  static final String PROPERTY = "ucxjava.cache.dir";
  static final FileAttribute<Set<PosixFilePermission>> USER_ONLY =
      PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------"));

  private CacheFolders() {}

  /** The folders to try, best first. */
  static List<Path> candidates() throws IOException {
    String name = "ucx-java-" + userId();
    String configured = System.getProperty(PROPERTY, "");
    if (!configured.isEmpty()) {
      return List.of(Path.of(configured, name).toAbsolutePath());
    }
    String userCache = System.getenv().getOrDefault("XDG_CACHE_HOME", "");
    List<Path> folders = new ArrayList<>();
    for (String parent :
        List.of(
            userCache.isEmpty() ? System.getProperty("user.home") + "/.cache" : userCache,
            System.getProperty("java.io.tmpdir"),
            System.getenv().getOrDefault("XDG_RUNTIME_DIR", ""))) {
      // The home of a user who has no passwd entry is "?".
      if (parent.startsWith("/")) {
        folders.add(Path.of(parent, name));
      }
    }
    return folders;
  }

  /** Creates the folder, or checks that nobody else prepared it. */
  static void claim(Path folder) throws IOException {
    Files.createDirectories(folder, USER_ONLY);
    if (Files.isSymbolicLink(folder)) {
      throw new IOException("it is a symbolic link");
    }
    int owner = (Integer) Files.getAttribute(folder, "unix:uid", LinkOption.NOFOLLOW_LINKS);
    if (Integer.toUnsignedLong(owner) != userId()) {
      throw new IOException("it belongs to another user");
    }
    Set<PosixFilePermission> permissions = Files.getPosixFilePermissions(folder);
    if (permissions.contains(PosixFilePermission.GROUP_WRITE)
        || permissions.contains(PosixFilePermission.OTHERS_WRITE)) {
      throw new IOException("other users can write to it");
    }
  }

  // The line lists the real, effective, saved and file system ids; the last owns new files.
  private static long userId() throws IOException {
    for (String line : Files.readAllLines(Path.of("/proc/self/status"), ISO_8859_1)) {
      if (line.startsWith("Uid:")) {
        return Long.parseLong(line.substring(line.lastIndexOf('\t') + 1));
      }
    }
    throw new IOException("/proc/self/status names no user");
  }
}
