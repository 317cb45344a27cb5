package dev.ucxjava.cli.transfer;

import dev.ucxjava.Context;
import dev.ucxjava.Wire;
import dev.ucxjava.internal.loader.UcxLibrary;
import dev.ucxjava.internal.loader.WrittenSetting;
import dev.ucxjava.internal.ucx.TransportChoice;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import picocli.CommandLine.Option;

/** {@code --set}, and the UCX options that a command adds where the user has chosen none. */
public final class UcxOptions {
  @Option(
      names = "--set",
      paramLabel = "KEY=VALUE",
      description = "A UCX option, such as TLS=tcp. May be repeated.")
  private Map<String, String> options = new LinkedHashMap<>();

  /** A copy, with any {@code UCX_} taken off the keys. */
  public Map<String, String> asMap() {
    Map<String, String> bare = new LinkedHashMap<>();
    options.forEach((key, value) -> bare.put(key.replaceFirst("^UCX_", ""), value));
    return bare;
  }

  /** Sets an option, unless the user has, by {@code --set}, a variable or {@code ucx.conf}. */
  public void setUnlessChosen(String key, String value) {
    if (chosen(key).isEmpty()) {
      options.put(key, value);
    }
  }

  /** Whether UCX's TCP transport is opened. The managed wire does so only on request. */
  public boolean opensTcp(Wire wire) {
    return wire == Wire.PLAIN ? transports().allowsTcp() : transports().namesOnlyTcp();
  }

  /**
   * Keeps UCX's TCP transport, which opens a port on each device that it may use, to the device of
   * that local address.
   */
  public void bindTo(InetAddress local, Wire wire) {
    if (wire == Wire.PLAIN && local instanceof Inet6Address) {
      setUnlessChosen("TCP_AF_PRIO", "inet6");
    }
    if (opensTcp(wire)) {
      NetworkDevices.serving(local, transports().allowsRdma())
          .ifPresent(devices -> setUnlessChosen("NET_DEVICES", devices));
    }
  }

  /** As {@link #bindTo}, for the address from which this host reaches that one. */
  public void aimAt(InetAddress peer, Wire wire) {
    if (wire == Wire.PLAIN || opensTcp(wire)) {
      bindTo(NetworkDevices.sourceFor(peer), wire);
    }
  }

  public static Context.Builder builder(Map<String, String> options) {
    Context.Builder builder = Context.builder();
    options.forEach(builder::option);
    return builder;
  }

  /** Those options as arguments for a child process. */
  public static List<String> arguments(Map<String, String> options) {
    return options.entrySet().stream().map(option -> "--set=" + option).toList();
  }

  private TransportChoice transports() {
    return new TransportChoice(chosen("TLS").orElse("all"));
  }

  private Optional<String> chosen(String key) {
    return Optional.ofNullable(asMap().get(key))
        .or(
            () ->
                Optional.ofNullable(UcxLibrary.load().settings().named("UCX_" + key))
                    .map(WrittenSetting::value));
  }
}
