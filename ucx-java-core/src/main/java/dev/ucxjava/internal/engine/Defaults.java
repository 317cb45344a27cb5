package dev.ucxjava.internal.engine;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Where this library's defaults differ from UCX's; docs/configuration.md gives the reasons. */
final class Defaults {
  /** Settings that only make sense together, and the other keys that overrule them. */
  private record Group(Map<String, String> settings, List<String> rivals) {}

  private static final List<Group> GROUPS =
      List.of(
          // Without this, peer-failure detection silently rules shared memory out.
          new Group(
              Map.of("MM_ERROR_HANDLING", "y"),
              List.of("POSIX_ERROR_HANDLING", "SYSV_ERROR_HANDLING")),
          new Group(
              Map.of("TCP_TX_SEG_SIZE", "256k", "TCP_RX_SEG_SIZE", "256k"),
              List.of("TX_SEG_SIZE", "RX_SEG_SIZE")),
          new Group(Map.of("CM_REUSEADDR", "y"), List.of("TCP_CM_REUSEADDR")),
          new Group(Map.of("TCP_AF_PRIO", "inet"), List.of()));

  private Defaults() {}

  /** The options, after the defaults that neither they nor the environment overrule. */
  static Map<String, String> under(Map<String, String> options, Map<String, String> environment) {
    Map<String, String> settings = new LinkedHashMap<>();
    for (Group group : GROUPS) {
      if (!anySet(group.settings().keySet(), options, environment)
          && !anySet(group.rivals(), options, environment)) {
        settings.putAll(group.settings());
      }
    }
    settings.putAll(options);
    return settings;
  }

  private static boolean anySet(
      Iterable<String> keys, Map<String, String> options, Map<String, String> environment) {
    for (String key : keys) {
      if (options.containsKey(key) || environment.containsKey("UCX_" + key)) {
        return true;
      }
    }
    return false;
  }
}
