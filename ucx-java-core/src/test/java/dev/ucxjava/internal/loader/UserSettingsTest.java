package dev.ucxjava.internal.loader;

import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.testing.UcxPrefix;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Our reading of {@code ucx.conf} files, beside UCX's own. */
class UserSettingsTest {
  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          <BOM>UCX_TLS=sm<CR><LF>              | sm           |
          UCX_TLS : sm ; why<LF>;UCX_TLS=rc    | sm           |
          [ours]<LF>  UCX_TLS=rc<LF>UCX_TLS=sm | sm           |
          UCX_TLS=sm # why                     | sm # why     |
          UCX_TLS=sm;tcp                       | sm;tcp       |
          UCX_TLS=sm<LF>  UCX_TLS=rc           | UCX_TLS=rc   | line 2: UCX takes an indented line
          <LF>export UCX_TLS=sm                | all          | line 2: UCX reads only lines that start with UCX_; write UCX_TLS=sm
          TLS=sm                               | all          | write UCX_TLS=sm
          ucx_tls=sm                           | all          | write UCX_TLS=sm
          -DUCX_TLS=sm                         | all          | write UCX_TLS=sm
          UCX_TLS sm                           | all          | write UCX_NAME=value
          <LF><BOM>UCX_TLS=sm                  | all          | byte-order mark
          ; why<CR>UCX_TLS=sm<CR>              | all          | carriage return
          """)
  void agreesWithUcxAndSaysWhatIsIgnored(String text, String value, String ignored)
      throws IOException {
    write(text.replace("<BOM>", "\uFEFF").replace("<CR>", "\r").replace("<LF>", "\n"));
    UserSettings settings = read(Map.of());
    WrittenSetting transports = settings.named("UCX_TLS");

    assertThat(transports == null ? "all" : transports.value()).isEqualTo(value);
    assertThat(UcxPrefix.tool("ucx_info", "-c").env("UCX_MEM_EVENTS", "no").directory(folder).run())
        .contains("\nUCX_TLS=" + value + "\n");
    assertThat(settings.unreadable())
        .hasSize(ignored == null ? 0 : 1)
        .allMatch(line -> line.toString().contains(ignored));
  }

  @Test
  void namesAFileInUtf16ALongLineAndAFolderWithNoFile() throws IOException {
    assertThat(read(Map.of()).unreadable()).singleElement().asString().contains("UCX_CONFIG_DIR");

    Files.writeString(folder.resolve("ucx.conf"), "UCX_TLS=sm\n", UTF_16);
    assertThat(read(Map.of()).unreadable()).singleElement().asString().contains("UTF-8");

    write("UCX_NET_DEVICES=" + "mlx5_0:1,".repeat(30));
    assertThat(read(Map.of()).unreadable()).singleElement().asString().contains("199 bytes");
  }

  @Test
  void aVariableOverrulesAFileAndASectionForOtherMachinesIsLeftToUcx() throws IOException {
    write("UCX_TLS=tcp, sm\n[theirs]\nCPU model=Other\nUCX_RNDV_THRESH=1,5m\n");
    UserSettings settings = read(Map.of("UCX_TLS", "rc"));

    assertThat(settings.all()).containsExactly(new WrittenSetting("UCX_TLS", "rc", null));
    assertThat(settings.unreadable()).isEmpty();
  }

  private void write(String text) throws IOException {
    Files.writeString(folder.resolve("ucx.conf"), text);
  }

  private UserSettings read(Map<String, String> variables) {
    Map<String, String> environment = new HashMap<>(variables);
    environment.put("UCX_CONFIG_DIR", folder.toString());
    return new UserSettings(new UcxFolder(folder.resolve("lib")), environment);
  }
}
