package dev.ucxjava.cuda.internal;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class RuntimeSearchTest {
  @Test
  void skipsARuntimeNewerThanTheDriver() {
    var search = new RuntimeSearch(Map.of("CUDA_HOME", "/toolkit"), null);
    assertThat(search.candidates(12, _ -> Optional.empty()))
        .containsExactly(
            "libcudart.so.12",
            "/toolkit/lib64/libcudart.so.12",
            "/usr/local/cuda/lib64/libcudart.so.12");
    assertThat(search.candidates(11, _ -> Optional.empty())).isEmpty();
  }

  @Test
  void prefersTheRuntimeThatIsLoadedThenTheNewest() {
    var loaded = Path.of("/other/libcudart.so.12.9");
    List<String> candidates =
        new RuntimeSearch(Map.of(), null)
            .candidates(14, name -> Optional.of(loaded).filter(_ -> name.endsWith("12")));
    assertThat(candidates).startsWith(loaded.toString(), "libcudart.so.13", "libcudart.so.12");
  }

  @Test
  void looksNowhereButInAChosenFolder() {
    var environment = Map.of("UCX_JAVA_CUDA_LIBRARY_PATH", "/variable");
    assertThat(new RuntimeSearch(environment, null).candidates(13, _ -> Optional.empty()))
        .containsExactly("/variable/libcudart.so.13", "/variable/libcudart.so.12");
    assertThat(new RuntimeSearch(environment, "/property").candidates(12, _ -> Optional.empty()))
        .containsExactly("/property/libcudart.so.12");
  }

  @Test
  void aFailureNamesWhatWasTriedAndTheRemedy() {
    assertThat(RuntimeSearch.describeFailure(13, List.of("/here/libcudart.so.13")))
        .contains("/here/libcudart.so.13", "UCX_JAVA_CUDA_LIBRARY_PATH");
    assertThat(RuntimeSearch.describeFailure(11, List.of())).contains("older than CUDA 12");
  }
}
