package dev.ucxjava.consumer;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.ucxjava.testing.ChildProcess;
import dev.ucxjava.testing.Mounts;
import dev.ucxjava.testing.UcxPrefix;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Builds src/test/project outside the checkout, and runs it as users would, on the bundled UCX. */
@Timeout(120)
class ConsumerIT {
  private static final Path JAVA_HOME = Path.of(System.getProperty("java.home"));
  private static final String ECHOED = "hello from BUNDLED ";
  private static final String FOR_THE_CLASS_PATH = "--enable-native-access=ALL-UNNAMED";
  private static final String FOR_THE_MODULE = "--enable-native-access=dev.ucxjava";

  @TempDir static Path project;
  @TempDir Path home;
  @TempDir Path temp;

  @BeforeAll
  @Timeout(600)
  static void build(@TempDir Path repository) throws IOException {
    assumeTrue(
        Files.exists(UcxPrefix.path().resolve("bundle")),
        "A build on the system's UCX bundles nothing");
    Artifacts.installInto(repository);
    ChildProcess.command("cp", "-R", "src/test/project/.", project.toString()).run();
    try (ChildProcess maven =
        ChildProcess.command(
                System.getProperty("consumer.maven"),
                "--batch-mode",
                "--quiet",
                "-Dmaven.repo.local=" + repository,
                "-Ducx-java.version=" + Artifacts.VERSION,
                "package")
            .env("JAVA_HOME", JAVA_HOME.toString())
            .directory(project)
            .start()) {
      maven.awaitSuccess(Duration.ofMinutes(9));
    } finally {
      Artifacts.unlink(repository);
    }
  }

  @Test
  void slf4jIsAllThatComesWithIt() {
    assertThat(project.resolve("target/dependency").toFile().list())
        .containsExactlyInAnyOrder("ucx-java-core.jar", "ucx-java-native.jar", "slf4j-api.jar");
  }

  @Test
  void runsOnTheClassPath() {
    assertThat(onClassPath(FOR_THE_CLASS_PATH).run()).startsWith(ECHOED + home).hasLineCount(1);
  }

  @Test
  void runsOnTheModulePath() {
    assertThat(onModulePath("", FOR_THE_MODULE).run()).startsWith(ECHOED + home);
  }

  @Test
  void runsOnTheModulePathBesideTheCudaModuleAndARecording() {
    String cuda = ":" + Artifacts.jar("ucx-java-cuda", "");
    Path recording = temp.resolve("echo.jfr");

    String output =
        onModulePath(
                cuda,
                FOR_THE_MODULE + ",dev.ucxjava.cuda",
                "--show-module-resolution",
                "-XX:StartFlightRecording:settings=none,+dev.ucxjava.Connect#enabled=true,filename="
                    + recording)
            .run();

    assertThat(output).contains("dev.ucxjava binds dev.ucxjava.cuda", ECHOED + home);
    assertThat(ChildProcess.command(JAVA_HOME + "/bin/jfr", "print", recording.toString()).run())
        .contains("dev.ucxjava.Connect {");
  }

  @Test
  void runsFromAnImageThatJlinkMade() {
    Path image = temp.resolve("image");
    ChildProcess.command(
            JAVA_HOME + "/bin/jlink", "-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC")
        .jvmOptions("-p", "target/echo-1.jar:target/dependency", "--output", image.toString())
        .jvmOptions("--add-modules", "example,dev.ucxjava.natives")
        .directory(project)
        .run();

    assertThat(java(image).jvmOptions(FOR_THE_MODULE, "-m", "example/example.Echo").run())
        .startsWith(ECHOED + home);
  }

  @Test
  void withoutTheFlagTheErrorNamesIt() {
    assertThat(failureOf(onClassPath())).contains("UcxUnavailableException", FOR_THE_CLASS_PATH);
    assertThat(failureOf(onModulePath(""))).contains("UcxUnavailableException", FOR_THE_MODULE);
  }

  @Test
  void runsShadedAndRelocatedWithTheFlagInItsManifest() {
    assertThat(java().jvmOptions("-jar", "target/shaded.jar").run()).startsWith(ECHOED + home);
  }

  @Test
  void aReadOnlyHomeSendsItToTheTempFolder() {
    var echo = Mounts.withTmpfs(onClassPath(FOR_THE_CLASS_PATH), home, "ro");

    assertThat(echo.run()).startsWith(ECHOED + temp);
  }

  @Test
  void aNoexecTempFolderDoesNotMatterToAUserWithAHome() {
    var echo = Mounts.withTmpfs(onClassPath(FOR_THE_CLASS_PATH), temp, "noexec");

    assertThat(echo.run()).startsWith(ECHOED + home);
  }

  @Test
  void withNeitherItSaysWhatToSetAndThatWorks(@TempDir Path elsewhere) {
    assertThat(failureOf(lockedDown(onClassPath(FOR_THE_CLASS_PATH))))
        .contains("Read-only file system", "noexec", "set -Ducxjava.cache.dir");

    var echo = onClassPath(FOR_THE_CLASS_PATH, "-Ducxjava.cache.dir=" + elsewhere);
    assertThat(lockedDown(echo).run()).startsWith(ECHOED + elsewhere);
  }

  @Test
  void manyJvmsStartAtOnceOnAnEmptyCache() {
    List<ChildProcess> echoes =
        Stream.generate(onClassPath(FOR_THE_CLASS_PATH)::start).limit(8).toList();
    try {
      for (ChildProcess echo : echoes) {
        assertThat(echo.awaitSuccess(Duration.ofSeconds(110))).startsWith(ECHOED + home);
      }
    } finally {
      echoes.forEach(ChildProcess::close);
    }
  }

  private ChildProcess.Builder lockedDown(ChildProcess.Builder child) {
    return Mounts.withTmpfs(Mounts.withTmpfs(child, home, "ro"), temp, "noexec");
  }

  private ChildProcess.Builder onClassPath(String... options) {
    return java()
        .jvmOptions(options)
        .jvmOptions("-cp", "target/echo-1.jar:target/dependency/*", "example.Echo");
  }

  private ChildProcess.Builder onModulePath(String more, String... options) {
    return java()
        .jvmOptions(options)
        .jvmOptions("-p", "target/echo-1.jar:target/dependency" + more)
        .jvmOptions("-m", "example/example.Echo");
  }

  private ChildProcess.Builder java() {
    return java(JAVA_HOME);
  }

  private ChildProcess.Builder java(Path runtime) {
    var java =
        ChildProcess.command(runtime + "/bin/java", "--illegal-native-access=deny")
            .jvmOptions("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData")
            .property("user.home", home.toString())
            .property("java.io.tmpdir", temp.toString())
            .directory(project);
    Stream.of(
            "CLASSPATH",
            "LD_LIBRARY_PATH",
            "UCX_JAVA_LIBRARY_PATH",
            "XDG_CACHE_HOME",
            "XDG_RUNTIME_DIR")
        .forEach(java::withoutEnv);
    return systemHasUcx() ? java.property("ucxjava.library.path", "bundled") : java;
  }

  /** CI's has none. A developer's machine may, and the loader would rightly prefer it. */
  private static boolean systemHasUcx() {
    try {
      return Files.readString(Path.of("/etc/ld.so.cache"), ISO_8859_1).contains("/libucp.so.0");
    } catch (IOException e) {
      return false;
    }
  }

  private static String failureOf(ChildProcess.Builder builder) {
    try (ChildProcess child = builder.start()) {
      assertThat(child.awaitExit()).as(child::stderr).isEqualTo(1);
      return child.stderr();
    }
  }
}
