package dev.ucxjava.internal.loader;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.ucxjava.testing.ChildProcess;
import dev.ucxjava.testing.Prerequisites;
import dev.ucxjava.testing.UcxPrefix;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Which UCX is chosen, and what the user is told when there is none. */
class LibrarySearchTest {
  private static final String PROPERTY = "ucxjava.library.path";
  private static final String VARIABLE = "UCX_JAVA_LIBRARY_PATH";
  private static final List<String> LIBRARIES =
      List.of("libucm.so.0", "libucs.so.0", "libuct.so.0", "libucp.so.0");

  @TempDir Path folder;

  @Test
  void loadsOnce() {
    assertThat(UcxLibrary.load()).isSameAs(UcxLibrary.load());
  }

  @Test
  void propertyComesBeforeVariable() {
    String output =
        child("report").property(PROPERTY, lib()).env(VARIABLE, folder.toString()).run();

    assertThat(output).contains("source CONFIGURED", "path " + lib() + "/libucp.so.0");
    assertThat(UcxPrefix.tool("ucx_info", "-v").run()).contains(valueOf("version ", output));
  }

  @Test
  void variableComesBeforeSystemAndDrawsNoWarningFromUcx() {
    assertThat(child("report").env(VARIABLE, lib()).env("LD_LIBRARY_PATH", lib()).run())
        .contains("source CONFIGURED")
        .doesNotContain("WARN");
  }

  @Test
  void systemComesBeforeBundled() {
    assertThat(withBundle(child("report")).env("LD_LIBRARY_PATH", lib()).run())
        .contains("source SYSTEM", "path " + lib() + "/libucp.so.0");
  }

  @Test
  void bundledReplacesASystemUcxThatIsTooOld() throws IOException {
    assumeNoSystemUcx();
    fakeUcx(1, 12);

    assertThat(withBundle(child("report")).env("LD_LIBRARY_PATH", folder.toString()).run())
        .contains("source BUNDLED", "looks older than 1.13");
  }

  @Test
  void adoptsAUcxThatOtherCodeLoadedAndRemovesItsSignalHandlers() {
    String output =
        ChildProcess.java(LoaderChild.class, "preload", lib() + "/libucp.so.0")
            .env("LD_LIBRARY_PATH", lib())
            .withoutEnv("UCX_ERROR_SIGNALS")
            .env("UCX_HANDLE_ERRORS", "bt")
            .run();

    assertThat(output).contains("source ALREADY_LOADED");
  }

  @Test
  void reportsEveryPlaceTried() {
    assumeNoSystemUcx();
    assertFailsTwice(child("twice"), VARIABLE, "ld.so.cache", "no ucx-java-native", "install UCX");
  }

  @Test
  void reportsAnEmptyFolderWithoutFallingBack() {
    assertFailsTwice(
        withBundle(configured(folder)), folder + ": holds no libucp.so.0", "set -D" + PROPERTY);
  }

  @Test
  void reportsAMissingFolder() {
    assertFailsTwice(configured(folder.resolve("absent")), "absent: no such folder");
  }

  @Test
  void reportsAFileInPlaceOfAFolder() throws IOException {
    assertFailsTwice(configured(Files.createFile(folder.resolve("f"))), "is a file, not a folder");
  }

  @Test
  void reportsAFileThatIsNoLibrary() throws IOException {
    Files.writeString(folder.resolve("libucp.so.0"), "text");

    assertFailsTwice(configured(folder), folder + ": libucp.so.0 is not a shared library");
  }

  @Test
  void reportsALibraryThatIsNotUcx() throws IOException {
    compileAsUcx("int unrelated;");

    assertFailsTwice(configured(folder), "it has no ucp_get_version");
  }

  @Test
  void passesOnTheDynamicLinkersReason() throws IOException {
    compileAsUcx("extern int missing_symbol; int *use = &missing_symbol;");

    assertFailsTwice(configured(folder), "undefined symbol: missing_symbol");
  }

  @Test
  void refusesAnOldUcx() throws IOException {
    fakeUcx(1, 12);

    assertFailsTwice(configured(folder), "UCX 1.12.0 is too old", "1.13");
  }

  @Test
  void namesTheFlagWhenNativeAccessIsDenied() {
    assertFailsTwice(
        child("twice")
            .withoutJvmOption("--enable-native-access")
            .jvmOptions("--illegal-native-access=deny"),
        "--enable-native-access=ALL-UNNAMED");
  }

  private static void assertFailsTwice(ChildProcess.Builder child, String... phrases) {
    assertThat(child.run().lines())
        .hasSize(2)
        .allSatisfy(line -> assertThat(line).startsWith("failure ").contains(phrases));
  }

  private static void assumeNoSystemUcx() {
    assumeTrue(SystemLibraries.ucxFolders().isEmpty(), "This test needs a machine without UCX");
  }

  private static ChildProcess.Builder child(String program) {
    return ChildProcess.java(LoaderChild.class, program)
        .withoutJvmOption("-D" + PROPERTY)
        .withoutEnv(VARIABLE);
  }

  private static ChildProcess.Builder configured(Path path) {
    return child("twice").property(PROPERTY, path.toString());
  }

  private ChildProcess.Builder withBundle(ChildProcess.Builder child) {
    return BundledUcxTest.withBundle(child).property("ucxjava.cache.dir", folder + "/cache");
  }

  private static String lib() {
    return UcxPrefix.lib().toString();
  }

  private static String valueOf(String key, String output) {
    String line = output.lines().filter(l -> l.startsWith(key)).findFirst().orElseThrow();
    return line.substring(key.length());
  }

  private void fakeUcx(int major, int minor) throws IOException {
    compileAsUcx(
        "void ucp_get_version(int *a, int *b, int *c) { *a = %d; *b = %d; *c = 0; }"
            .formatted(major, minor));
  }

  private void compileAsUcx(String source) throws IOException {
    Files.writeString(folder.resolve("fake.c"), source);
    ChildProcess.command(Prerequisites.compiler(), "-shared", "-fPIC", "fake.c", "-ofake")
        .directory(folder)
        .run();
    for (String library : LIBRARIES) {
      Files.copy(folder.resolve("fake"), folder.resolve(library));
    }
  }
}
