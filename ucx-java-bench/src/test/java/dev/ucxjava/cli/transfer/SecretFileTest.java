package dev.ucxjava.cli.transfer;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ucxjava.cli.Failure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SecretFileTest {
  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(strings = {"a é\nb", "a é\nb\n", "a é\r\nb\r\n", "\uFEFFa é\rb", "\n a é\nb \t\n\n"})
  void whatAnEditorAddsIsNoPartOfTheSecret(String text) throws IOException {
    assertThat(SecretFile.read(fileOf(text.getBytes(UTF_8)))).isEqualTo("a é\nb".getBytes(UTF_8));
  }

  @Test
  void aFileThatHoldsNoSecretIsRefusedWithTheReason() throws IOException {
    assertRefused(fileOf(new byte[0]), "is empty");
    assertRefused(fileOf("\uFEFF \r\n".getBytes(UTF_8)), "is empty");
    assertRefused(fileOf("secret".getBytes(UTF_16)), "not UTF-8");
    assertRefused(fileOf("secret".getBytes(UTF_16LE)), "not UTF-8");
    assertRefused(Path.of("/dev/zero"), "more than 4096 bytes");
    assertRefused(folder, "is a directory");
    assertRefused(folder.resolve("absent"), "no such file");
  }

  private Path fileOf(byte[] bytes) throws IOException {
    return Files.write(folder.resolve("secret"), bytes);
  }

  private static void assertRefused(Path file, String reason) {
    assertThatThrownBy(() -> SecretFile.read(file))
        .hasMessageContainingAll("--secret-file " + file, reason)
        .isInstanceOfSatisfying(
            Failure.class, e -> assertThat(e.status()).isEqualTo(Failure.WRONG_USAGE));
  }
}
