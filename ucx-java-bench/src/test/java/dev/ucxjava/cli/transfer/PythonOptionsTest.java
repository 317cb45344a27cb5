package dev.ucxjava.cli.transfer;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;

class PythonOptionsTest {
  @ParameterizedTest
  @CsvSource({
    "--peer dask, neither ucxx nor ucx-py",
    "--bare, --bare needs --peer",
    "--force-tag, --force-tag needs --peer",
    "--peer ucxx --secret-file secret, cannot prove a secret",
    "--peer ucxx --api AM --id 1, --id must be 0",
    "--peer ucxx --api AM --tag 1, do not apply to am_send",
    "--peer ucxx --bare --force-tag, --force-tag needs --tag",
    "--peer ucxx --tag 1 --force-tag, send_obj has no force_tag",
    "--peer ucxx --tag 0x8000000000000000, needs --force-tag"
  })
  void whatPythonHasNoCallForIsRefused(String arguments, String complaint) {
    CommonOptions options = new CommonOptions();
    PythonOptions python = new PythonOptions();
    CommandLine parser = new CommandLine(options).addMixin("python", python);

    assertThatThrownBy(
            () -> {
              parser.parseArgs(arguments.split(" "));
              python.applyTo(options);
            })
        .hasMessageContaining(complaint);
  }
}
