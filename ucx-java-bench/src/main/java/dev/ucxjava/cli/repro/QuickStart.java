package dev.ucxjava.cli.repro;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Makes many short-lived children cheap: the first of each kind archives its classes as it exits,
 * and the others map that archive.
 */
final class QuickStart {
  private final @Nullable Path archives;

  private QuickStart(@Nullable Path archives) {
    this.archives = archives;
  }

  static QuickStart create() {
    boolean onlyJars =
        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
            .allMatch(entry -> Files.isRegularFile(Path.of(entry)));
    // An archive builds on the JDK's own, and cannot hold classes from folders.
    boolean possible = onlyJars && System.getProperty("java.vm.info", "").contains("sharing");
    try {
      return new QuickStart(possible ? Files.createTempDirectory("ucx-java-classes") : null);
    } catch (IOException e) {
      return new QuickStart(null);
    }
  }

  List<String> jvmOptions(String kind) {
    List<String> options = new ArrayList<>(List.of("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"));
    if (archives != null) {
      Path archive = archives.resolve(kind + ".jsa");
      options.add(
          (Files.exists(archive) ? "-XX:SharedArchiveFile=" : "-XX:ArchiveClassesAtExit=")
              + archive);
      options.add("-Xlog:cds*=off,aot*=off");
      // These also run at Ctrl-C, in reverse order.
      archives.toFile().deleteOnExit();
      archive.toFile().deleteOnExit();
    }
    return options;
  }
}
