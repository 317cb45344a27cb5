package dev.ucxjava.cuda.internal;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CudaDefaultsTest {
  @Test
  void turnsOffOnlyTheCacheThatNobodyCanKeepTrue() {
    assertThat(CudaDefaults.choose(true, false, _ -> "")).isEmpty();
    assertThat(CudaDefaults.choose(false, false, _ -> "")).isEqualTo(Map.of("MEMTYPE_CACHE", "n"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ' ',
      value = {
        "get_zcopy '' true",
        "get_zcopy all true",
        "get_zcopy tcp,cuda true",
        "get_zcopy tcp,cuda_copy,cuda_ipc true",
        "get_zcopy ^sm true",
        "get_zcopy tcp,cuda_copy false",
        "get_zcopy ^sm,cuda_ipc false",
        "put_zcopy all false"
      })
  void letsCudaIpcReadWhenOnlyReadingIsAllowed(String scheme, String transports, boolean enabled) {
    var settings = Map.of("RNDV_SCHEME", scheme, "TLS", transports);
    assertThat(
            CudaDefaults.choose(true, false, settings::get)
                .containsKey("CUDA_IPC_ENABLE_GET_ZCOPY"))
        .isEqualTo(enabled);
  }

  @Test
  void letsCudaIpcReadWithinALoneGpu() {
    assertThat(CudaDefaults.choose(true, true, _ -> ""))
        .isEqualTo(Map.of("CUDA_IPC_ENABLE_GET_ZCOPY", "on"));
    assertThat(CudaDefaults.choose(true, true, key -> key.equals("TLS") ? "tcp,cuda_copy" : ""))
        .isEmpty();
  }
}
