package dev.ucxjava.cuda.internal;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/** Where UCX's defaults would harm device memory. docs/gpu.md lists them. */
final class CudaDefaults {
  private CudaDefaults() {}

  /**
   * Returns the settings to apply unless the user has made them.
   *
   * @param hooked whether UCX can watch CUDA allocate and free
   * @param loneGpu whether every peer that cuda_ipc reaches has the same GPU
   * @param setting the user's value for a key, or the empty string
   */
  static Map<String, String> choose(
      boolean hooked, boolean loneGpu, UnaryOperator<String> setting) {
    var defaults = new LinkedHashMap<String, String>();
    if (!hooked) {
      // Blind, UCX would take device memory for the host's. UnseenFrees keeps its other cache true.
      defaults.put("MEMTYPE_CACHE", "n");
    }
    // Without NVLink cuda_ipc declines to read, and UCX then falls back to fragments in silence.
    // Its reason, that reads over PCIe are slow, does not hold within one GPU. There a read is
    // quicker, as it spares a message.
    if ((loneGpu || setting.apply("RNDV_SCHEME").equalsIgnoreCase("get_zcopy"))
        && allowsIpc(setting.apply("TLS"))) {
      defaults.put("CUDA_IPC_ENABLE_GET_ZCOPY", "on");
    }
    return defaults;
  }

  // UCX warns of a setting for a transport that is switched off.
  private static boolean allowsIpc(String transports) {
    boolean excluding = transports.startsWith("^");
    List<String> names = List.of(transports.substring(excluding ? 1 : 0).split(",", -1));
    boolean named = names.contains("cuda") || names.contains("cuda_ipc");
    return excluding ? !named : named || names.contains("all") || transports.isEmpty();
  }
}
