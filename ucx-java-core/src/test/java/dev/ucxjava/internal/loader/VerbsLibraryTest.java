package dev.ucxjava.internal.loader;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.ucxjava.testing.ChildProcess;
import dev.ucxjava.testing.Mounts;
import dev.ucxjava.testing.Prerequisites;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Which rdma-core the bundled UCX gets, on hosts that the tests make up. */
class VerbsLibraryTest {
  private static final String LIBRARY = "libibverbs.so.1";

  @TempDir Path cache;
  @TempDir Path host;
  @TempDir Path scratch;
  private Path bundle;

  @BeforeEach
  void findTheBundle() {
    bundle =
        BundledUcxTest.bundle().resolve("META-INF/ucx-java/linux-" + System.getProperty("os.arch"));
    assumeTrue(Files.exists(bundle.resolve("verbs")), "Only conda-forge's UCX comes with verbs");
  }

  @Test
  void aHostWithNoLibraryGetsTheBundledOne() throws IOException {
    assertThat(reportOfAnRdmaHost("report"))
        .contains("verbs: the bundled library, as the host has no " + LIBRARY)
        .containsPattern("mapped " + cache + "/.*/verbs/" + LIBRARY)
        .containsPattern("mapped " + cache + "/.*/libuct_ib.so.0");
    assertThat(unpacked()).contains("LICENSE.rdma-core", "LICENSE.libnl");
  }

  @Test
  void aHostWhoseLibraryIsNewEnoughKeepsIt() throws IOException {
    installNewVerbs();

    assertThat(reportOfAnRdmaHost("report"))
        .contains("verbs: the host's library", "mapped " + host.resolve(LIBRARY))
        .containsPattern("mapped " + cache + "/.*/libuct_ib.so.0");
    assertThat(unpacked()).doesNotContain(LIBRARY);
  }

  @Test
  void aHostWhoseLibraryIsTooOldGetsTheBundledOne() throws IOException {
    installNewVerbs();
    compileOldVerbs(host.resolve(LIBRARY));

    assertThat(reportOfAnRdmaHost("report"))
        .contains("the bundled library, as " + host.resolve(LIBRARY) + " lacks IBVERBS_1.1")
        .containsPattern("mapped " + cache + "/.*/libuct_ib.so.0")
        .doesNotContain("mapped " + host);
  }

  @Test
  void aHostWithoutProvidersGetsTheBundledOnes() throws IOException {
    installNewVerbs();
    Files.delete(host.resolve("libmlx5.so.1"));

    assertThat(reportOfAnRdmaHost("report")).contains("as the host has no libmlx5.so.1");
  }

  @Test
  void aLibraryThatOtherCodeHasLoadedIsNotJoinedByASecond() throws IOException {
    compileOldVerbs(scratch.resolve(LIBRARY));

    assertThat(reportOfAnRdmaHost("preload", scratch.resolve(LIBRARY).toString()))
        .contains("verbs: the library in " + scratch + ", which other code has loaded")
        .doesNotContain("mapped " + cache);
  }

  @Test
  void aHostWithoutDevicesUnpacksAndLoadsNone() throws IOException {
    assumeTrue(Files.notExists(Path.of("/dev/infiniband")), "This host has RDMA devices");

    assertThat(quietly(child("report")))
        .contains("source BUNDLED")
        .doesNotContain("verbs:", "mapped " + cache);
    assertThat(unpacked()).contains("libucp.so.0").doesNotContain(LIBRARY);
  }

  @Test
  void theBuildsCheckFindsAMissingVersionOrLibrary() throws IOException {
    Path copy = scratch.resolve("bundle");
    ChildProcess.command("cp", "-r", bundle.toString(), copy.toString()).run();
    assertThat(check(copy, 0)).isEmpty();

    Files.delete(copy.resolve("verbs/libnl-3.so.200"));
    assertThat(check(copy, 1))
        .contains("verbs/" + LIBRARY + " would not load: libnl-3.so.200 is not in the bundle");

    compileOldVerbs(copy.resolve("verbs").resolve(LIBRARY));
    assertThat(check(copy, 1)).containsPattern("libuct_ib.so.0 would not load: .*IBVERBS_1.16");
  }

  private static String check(Path folder, int status) {
    try (var check = ChildProcess.command("../scripts/check-bundle", folder.toString()).start()) {
      assertThat(check.awaitExit()).as(check::stderr).isEqualTo(status);
      return check.stderr();
    }
  }

  private void installNewVerbs() throws IOException {
    for (Path file : BundledUcxTest.filesUnder(bundle.resolve("verbs"))) {
      Files.copy(file, host.resolve(file.getFileName()));
    }
  }

  /** A library with nothing but the first symbol version. */
  private void compileOldVerbs(Path library) throws IOException {
    Path source = Files.writeString(scratch.resolve("old.c"), "void ibv_fork_init(void) {}");
    Path versions = Files.writeString(scratch.resolve("old.map"), "IBVERBS_1.0 { global: *; };");
    ChildProcess.command(
            Prerequisites.compiler(),
            "-shared",
            "-o" + library,
            "-Wl,-soname," + LIBRARY + ",--version-script," + versions,
            source.toString())
        .run();
  }

  /** Hides the machine's own libraries, which the dynamic linker's cache lists. */
  private String reportOfAnRdmaHost(String... arguments) throws IOException {
    assumeTrue(
        Files.notExists(Path.of("/usr/lib64", LIBRARY))
            && Files.notExists(Path.of("/usr/lib", LIBRARY)),
        "This host's verbs library cannot be hidden");
    var child =
        Mounts.withStandInRdmaDevice(child(arguments).env("LD_LIBRARY_PATH", host.toString()));
    Path empty = Files.writeString(scratch.resolve("ld.so.cache"), "");
    return quietly(Mounts.withFileOver(child, empty, Path.of("/etc/ld.so.cache")));
  }

  private ChildProcess.Builder child(String... arguments) {
    return BundledUcxTest.withBundle(ChildProcess.java(LoaderChild.class, arguments))
        .property("ucxjava.library.path", "bundled")
        .property("ucxjava.cache.dir", cache.toString());
  }

  private static String quietly(ChildProcess.Builder builder) {
    try (ChildProcess child = builder.start()) {
      String report = child.awaitSuccess();
      assertThat(child.stderr()).doesNotContain("verbs", "WARN", "ERROR");
      return report;
    }
  }

  private Stream<String> unpacked() throws IOException {
    return BundledUcxTest.filesUnder(cache).stream().map(file -> file.getFileName().toString());
  }
}
