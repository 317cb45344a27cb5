package dev.ucxjava.consumer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;

class ArtifactsIT {
  @Test
  void theBomListsEveryModuleThatIsDeployed() throws IOException {
    List<String> deployed = new ArrayList<>();
    try (Stream<Path> folders = Files.list(Artifacts.CHECKOUT)) {
      for (Path folder : folders.filter(each -> Files.exists(each.resolve("pom.xml"))).toList()) {
        if (!Files.readString(folder.resolve("pom.xml")).contains("<maven.deploy.skip>true")) {
          deployed.add(folder.getFileName().toString());
        }
      }
    }
    deployed.remove("ucx-java-bom");

    assertThat(Artifacts.published()).containsExactlyInAnyOrderElementsOf(deployed);
  }

  @Test
  void everyJarCarriesItsLicenceAndUcxItsNotice() throws IOException {
    for (String module : Artifacts.published()) {
      assertThat(entries(module, "")).contains("META-INF/licenses/" + module + "/LICENSE");
    }
    assertThat(entries("ucx-java-native", "")).contains("META-INF/ucx-java/NOTICE");
  }

  @Test
  void everyModuleWithCodeHasSourcesAndJavadoc() throws IOException {
    assumeTrue(System.getProperty("quick") == null, "A quick build makes neither");
    for (String module : Artifacts.published()) {
      if (!module.equals("ucx-java-native")) {
        assertThat(entries(module, "-sources")).anyMatch(name -> name.endsWith(".java"));
        assertThat(entries(module, "-javadoc"))
            .anyMatch(name -> name.endsWith("/package-summary.html"))
            .noneMatch(name -> name.contains("/internal/"));
      }
    }
  }

  private static List<String> entries(String module, String suffix) throws IOException {
    try (ZipFile jar = new ZipFile(Artifacts.jar(module, suffix).toFile())) {
      return jar.stream().map(ZipEntry::getName).toList();
    }
  }
}
