package dev.ucxjava;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.testing.Doclint;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class JavadocTest {
  @Test
  void everyPublicElementIsDocumented() throws IOException {
    assertThat(Doclint.complaints()).isEmpty();
  }

  @Test
  void doclintMissesACommentButNotATag(@TempDir Path folder) throws IOException {
    Files.writeString(
        folder.resolve("Sample.java"),
        """
        /** A sample. */
        public interface Sample {
          /** Doubles the number. */
          int twice(int number);
          int LIMIT = 1;
        }
        """);

    assertThat(Doclint.complaints(folder)).singleElement().asString().endsWith(":5: no comment");
  }
}
