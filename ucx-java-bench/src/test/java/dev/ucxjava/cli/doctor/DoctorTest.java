package dev.ucxjava.cli.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.Gson;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.ucxjava.cli.Cli;
import dev.ucxjava.cli.Failure;
import dev.ucxjava.cli.doctor.Diagnosis.Device;
import dev.ucxjava.cli.doctor.Diagnosis.Lane;
import dev.ucxjava.cli.doctor.Diagnosis.Setting;
import dev.ucxjava.testing.ChildProcess;
import dev.ucxjava.testing.UcxPrefix;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DoctorTest {
  @Test
  void theJsonDescribesUcxAndItsSelfTest() {
    String json = Cli.run("doctor --json --set RNDV_THRESH=64k");
    Diagnosis found = new Gson().fromJson(json, Diagnosis.class);

    JsonObject fields = JsonParser.parseString(json).getAsJsonObject();
    assertThat(fields.keySet())
        .containsExactly(
            "formatVersion",
            "java",
            "ucx",
            "verbs",
            "transports",
            "otherHosts",
            "cuda",
            "settings",
            "selfTest",
            "warnings",
            "error");
    assertThat(found.formatVersion()).isEqualTo(1);
    assertThat(found.ucx().path()).isEqualTo(UcxPrefix.lib().resolve("libucp.so.0").toString());
    assertThat(found.ucx().source()).isEqualTo("CONFIGURED");
    assertThat(found.ucx().attempts())
        .last()
        .asString()
        .endsWith("loaded UCX " + found.ucx().version());
    assertThat(found.transports()).contains(new Device("tcp", "lo", "NETWORK"));
    assertThat(found.otherHosts()).isIn(Lane.SOCKET, Lane.RDMA);
    assertThat(found.settings())
        .contains(new Setting("TCP_CONN_NB", "y", "n", "LIBRARY"))
        .anyMatch(each -> each.key().equals("RNDV_THRESH") && each.source().equals("CODE"))
        .noneMatch(each -> each.key().equals("NET_DEVICES"));
    assertThat(found.selfTest().transports()).first().asString().endsWith("/memory");
    assertThat(found.selfTest().latencyNanos()).isPositive();
    assertThat(found.selfTest().bytesPerSecond()).isPositive();
    assertThat(found.warnings()).noneMatch(each -> each.kind().equals("TCP_WITHIN_HOST"));
    assertThat(found.error()).isNull();
  }

  @Test
  void theTextNamesASlowDownOnceWithItsRemedy() {
    try (ChildProcess doctor =
        Cli.prepare("doctor --plain").env("UCX_MM_ERROR_HANDLING", "n").start()) {
      assertThat(doctor.awaitSuccess(Cli.LIMIT))
          .containsPattern("self-test +passed between two processes, over tcp/lo")
          .containsPattern("WARNING +The connection .* over TCP.*\nremedy +Set MM_ERROR_HANDLING=y")
          .containsPattern("CUDA +\\S+");
      assertThat(doctor.stderr()).doesNotContain("over TCP");
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {"tcp | UCX's TCP | tcp/lo", "^sm,ib | the connection's socket | socket/tcp"})
  void theLaneThatItNamesIsTheOneThatItsSelfTestTakes(
      String transports, String lane, String taken) {
    assertThat(Cli.run("doctor --set TLS=" + transports))
        .containsPattern("other hosts +by " + lane)
        .containsPattern("self-test +passed between two processes, over " + taken);
  }

  @Test
  void aUcxThatDoesNotLoadStillGivesJson(@TempDir Path empty) {
    try (ChildProcess doctor =
        Cli.prepare("doctor --json").property("ucxjava.library.path", empty.toString()).start()) {
      assertThat(Cli.awaitFailure(doctor, Failure.FAILED)).contains("Cannot load UCX");

      Diagnosis found = new Gson().fromJson(doctor.stdout(), Diagnosis.class);
      assertThat(found.ucx()).isNull();
      assertThat(found.error()).contains(empty + ": holds no libucp.so.0");
    }
  }
}
