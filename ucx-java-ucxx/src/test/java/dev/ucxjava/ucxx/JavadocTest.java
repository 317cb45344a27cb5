package dev.ucxjava.ucxx;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.testing.Doclint;
import java.io.IOException;
import org.junit.jupiter.api.Test;

class JavadocTest {
  @Test
  void everyPublicElementIsDocumented() throws IOException {
    assertThat(Doclint.complaints()).isEmpty();
  }
}
