package dev.ucxjava.internal.ucx;

import static java.lang.foreign.MemorySegment.NULL;
import static java.lang.foreign.ValueLayout.ADDRESS;

import dev.ucxjava.Configuration;
import dev.ucxjava.Configuration.Source;
import dev.ucxjava.internal.bindings.ucp.Ucp;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A {@code ucp_config_t}: our defaults, then the environment's settings, then the user's. */
final class UcpConfig implements AutoCloseable {
  private final MemorySegment handle;
  private final Configuration inForce;

  private UcpConfig(MemorySegment handle, Configuration inForce) {
    this.handle = handle;
    this.inForce = inForce;
  }

  /**
   * Checks every setting before any takes effect. One at a time, as UCX's list of tables has no
   * lock.
   *
   * @throws IllegalArgumentException naming the option or variable that is wrong
   */
  static synchronized UcpConfig of(
      Map<String, String> options, Map<String, String> deviceDefaults) {
    try (Arena arena = Arena.ofConfined();
        OptionTrial trial = new OptionTrial(arena)) {
      options.forEach((key, value) -> trial.apply(key, value, Source.CODE));
      Set<String> chosen = new HashSet<>(options.keySet());
      chosen.addAll(trial.keysChosen());
      Map<String, String> defaults =
          Defaults.beside(chosen, trial.value("TLS"), trial.value("NET_DEVICES"));
      defaults.putAll(deviceDefaults);
      defaults.keySet().removeAll(chosen);
      defaults.keySet().removeIf(key -> deviceDefaults.containsKey(key) && !trial.lists(key));
      defaults.forEach((key, value) -> trial.apply(key, value, Source.LIBRARY));

      MemorySegment out = arena.allocate(ADDRESS);
      Status.check(
          "reading the UCX_ variables of the environment", Ucp.ucp_config_read(NULL, NULL, out));
      UcpConfig config = new UcpConfig(out.get(ADDRESS, 0), trial.result());
      config.modify(trial.settings(), arena);
      return config;
    }
  }

  MemorySegment handle() {
    return handle;
  }

  Configuration inForce() {
    return inForce;
  }

  @Override
  public void close() {
    Ucp.ucp_config_release(handle);
  }

  private void modify(List<Map.Entry<String, String>> settings, Arena arena) {
    for (Map.Entry<String, String> setting : settings) {
      int status =
          Ucp.ucp_config_modify(
              handle, arena.allocateFrom(setting.getKey()), arena.allocateFrom(setting.getValue()));
      if (status != Status.OK) {
        close();
        throw new IllegalArgumentException(
            "UCX refuses the option " + setting + ": " + Status.describe(status));
      }
    }
  }
}
