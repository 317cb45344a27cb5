package dev.ucxjava.internal.loader;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.ucxjava.testing.ChildProcess;
import dev.ucxjava.testing.Prerequisites;
import dev.ucxjava.testing.UcxPrefix;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Unpacking the contents of ucx-java-native. */
class BundledUcxTest {
  @TempDir Path home;
  @TempDir Path temp;
  private String cacheName;

  /** Adds the contents of the ucx-java-native jar to a child's class path. */
  static ChildProcess.Builder withBundle(ChildProcess.Builder child) {
    return child.jvmOptions("-cp", System.getProperty("java.class.path") + ":" + bundle());
  }

  static Path bundle() {
    Path bundle = UcxPrefix.path().resolve("bundle");
    assumeTrue(Files.exists(bundle), "A build on the system's UCX bundles nothing");
    return bundle;
  }

  @BeforeEach
  void nameTheCache() throws IOException {
    cacheName = "ucx-java-" + Files.getAttribute(home, "unix:uid");
  }

  @Test
  void unpacksIntoAPrivateFolderAndFindsItsModulesThere() throws IOException {
    Path cache = home.resolve(".cache").resolve(cacheName);

    assertThat(child("report").run())
        .contains("source BUNDLED", "path " + cache, "module " + cache);
    assertThat(Files.getPosixFilePermissions(cache))
        .isEqualTo(PosixFilePermissions.fromString("rwx------"));
    assertThat(unpacked("LICENSE")).content().contains("Redistribution");
  }

  @Test
  void carriesNoPathOfTheBuildMachine() throws IOException {
    assertThat(filesUnder(bundle()))
        .isNotEmpty()
        .allSatisfy(
            file ->
                assertThat(Files.readString(file, ISO_8859_1).contains(UcxPrefix.path().toString()))
                    .as("%s names the prefix", file)
                    .isFalse());
  }

  @Test
  void reusesWholeFilesAndRestoresTheRest() throws IOException {
    child("report").run();
    Object inode = Files.getAttribute(unpacked("libucp.so.0"), "unix:ino");
    Files.delete(unpacked("libucm.so.0"));
    Files.writeString(unpacked("libucs.so.0"), "cut short");

    assertThat(child("report").run()).contains("source BUNDLED");
    assertThat(Files.getAttribute(unpacked("libucp.so.0"), "unix:ino")).isEqualTo(inode);
  }

  @Test
  void manyJvmsUnpackAtOnce() throws IOException {
    List<ChildProcess> children = Stream.generate(child("report")::start).limit(8).toList();
    try {
      assertThat(children).allSatisfy(c -> assertThat(c.awaitSuccess()).contains("path " + home));
    } finally {
      children.forEach(ChildProcess::close);
    }
    assertThat(filesUnder(home)).noneMatch(file -> file.toString().endsWith(".partial"));
  }

  @Test
  void fallsBackToTempWhenHomeCannotBeWritten() throws IOException {
    Files.createFile(home.resolve(".cache")); // Permissions would not stop root.

    assertThat(child("report").run()).contains("path " + temp.resolve(cacheName));
  }

  @Test
  void fallsBackWhenExecutionIsDenied() throws IOException {
    child("report").run();
    // The loader's check, access(X_OK), answers for this file as it does on a noexec mount.
    Files.setPosixFilePermissions(
        unpacked("libucp.so.0"), PosixFilePermissions.fromString("rw-------"));

    assertThat(child("report").run()).contains("noexec", "path " + temp.resolve(cacheName));
  }

  @Test
  void avoidsAFolderOfAnotherUser() throws IOException {
    Prerequisites.root();
    Path cache = Files.createDirectories(home.resolve(".cache").resolve(cacheName));
    Files.setAttribute(cache, "unix:uid", 65534);

    assertThat(child("report").run()).contains("belongs to another user", "path " + temp);
  }

  @Test
  void saysWhatToSetWhenNoFolderIsSafe() throws IOException {
    Path shared = Files.createDirectories(home.resolve(".cache").resolve(cacheName));
    Files.setPosixFilePermissions(shared, PosixFilePermissions.fromString("rwxrwxrwx"));
    Files.createSymbolicLink(temp.resolve(cacheName), temp);

    assertThat(child("twice").run())
        .contains("other users can write", "symbolic link", "set -Ducxjava.cache.dir");
    assertThat(shared).isEmptyDirectory();
  }

  private ChildProcess.Builder child(String program) {
    return withBundle(ChildProcess.java(LoaderChild.class, program))
        .property("ucxjava.library.path", "bundled")
        .property("user.home", home.toString())
        .property("java.io.tmpdir", temp.toString())
        .withoutEnv("XDG_CACHE_HOME")
        .withoutEnv("XDG_RUNTIME_DIR");
  }

  private Path unpacked(String name) throws IOException {
    return filesUnder(home).stream().filter(file -> file.endsWith(name)).findFirst().orElseThrow();
  }

  static List<Path> filesUnder(Path folder) throws IOException {
    try (Stream<Path> files = Files.walk(folder)) {
      return files.filter(Files::isRegularFile).toList();
    }
  }
}
