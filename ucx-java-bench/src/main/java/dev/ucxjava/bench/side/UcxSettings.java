package dev.ucxjava.bench.side;

import dev.ucxjava.Context;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Option;

/** The benchmarks' {@code --set}. */
public final class UcxSettings {
  @Option(
      names = "--set",
      paramLabel = "KEY=VALUE",
      description = "A UCX option, such as TLS=tcp. May be repeated.")
  private Map<String, String> given = new LinkedHashMap<>();

  /** As given, with any {@code UCX_} taken off. */
  public Map<String, String> asGiven() {
    Map<String, String> settings = new LinkedHashMap<>();
    given.forEach((key, value) -> settings.put(key.replaceFirst("^UCX_", ""), value));
    return settings;
  }

  /** With UCX kept off the network, unless the user has chosen its devices. */
  public Map<String, String> onOneHost() {
    Map<String, String> settings = asGiven();
    if (System.getenv("UCX_NET_DEVICES") == null) {
      settings.putIfAbsent("NET_DEVICES", "lo");
    }
    return settings;
  }

  /** Throws now what each side would throw later. */
  public void requireAccepted() {
    if (!given.isEmpty()) {
      builder(given).build().close();
    }
  }

  public static Context.Builder builder(Map<String, String> settings) {
    Context.Builder builder = Context.builder();
    settings.forEach(builder::option);
    return builder;
  }

  public static List<String> arguments(Map<String, String> settings) {
    return settings.entrySet().stream().map(setting -> "--set=" + setting).toList();
  }
}
