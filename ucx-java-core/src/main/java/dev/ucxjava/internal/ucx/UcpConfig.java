package dev.ucxjava.internal.ucx;

import static java.lang.foreign.MemorySegment.NULL;
import static java.lang.foreign.ValueLayout.ADDRESS;

import dev.ucxjava.UcxVersion;
import dev.ucxjava.internal.bindings.ucp.Ucp;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** A {@code ucp_config_t}: the environment's settings, with ours laid over them. */
final class UcpConfig implements AutoCloseable {
  private final MemorySegment handle;
  private final UcxVersion version;

  private UcpConfig(MemorySegment handle, UcxVersion version) {
    this.handle = handle;
    this.version = version;
  }

  static UcpConfig read(UcxVersion version) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment out = arena.allocate(ADDRESS);
      Status.check(
          "reading the UCX_ variables of the environment", Ucp.ucp_config_read(NULL, NULL, out));
      return new UcpConfig(out.get(ADDRESS, 0), version);
    }
  }

  void set(String key, String value) {
    try (Arena arena = Arena.ofConfined()) {
      int status =
          Ucp.ucp_config_modify(
              handle, arena.allocateFrom(spelling(key)), arena.allocateFrom(value));
      if (status != Status.OK) {
        throw new IllegalArgumentException(
            "UCX refuses the option " + key + "=" + value + ": " + Status.describe(status));
      }
    }
  }

  MemorySegment handle() {
    return handle;
  }

  @Override
  public void close() {
    Ucp.ucp_config_release(handle);
  }

  /** An old UCX matches a transport's keys only without the transport's prefix. */
  private String spelling(String key) {
    return version.atLeast(1, 16) ? key : key.replaceFirst("^TCP_", "");
  }
}
