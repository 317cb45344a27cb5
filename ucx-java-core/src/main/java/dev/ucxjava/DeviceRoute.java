package dev.ucxjava;

import java.util.Optional;

/**
 * How a large message left GPU memory. UCX falls back from a direct copy to fragments staged
 * through the host without a word, and that can be many times slower.
 *
 * @param size the message's length in bytes
 * @param protocol a description for people, whose wording varies
 * @param fallbackReason why the message was staged; empty if it went by cuda_ipc or GPUDirect RDMA
 */
public record DeviceRoute(long size, String protocol, Optional<String> fallbackReason) {
  @Override
  public String toString() {
    String verdict =
        fallbackReason
            .map(why -> "were staged through the host, as " + why)
            .orElse("went directly");
    return size + " bytes of GPU memory " + verdict + " [" + protocol + "]";
  }
}
