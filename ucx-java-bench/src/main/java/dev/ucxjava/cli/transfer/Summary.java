package dev.ucxjava.cli.transfer;

import static java.util.stream.Collectors.joining;

import dev.ucxjava.Endpoint;
import dev.ucxjava.Transport;
import dev.ucxjava.cli.Addresses;
import java.util.List;

/** The phrases in which the commands report on a connection. */
public final class Summary {
  private Summary() {}

  public static String peerOf(Endpoint endpoint) {
    return endpoint.remoteAddress().map(Addresses::format).orElse("the peer");
  }

  public static String transportsOf(Endpoint endpoint) {
    return names(endpoint.transports());
  }

  public static String names(List<Transport> transports) {
    String names = transports.stream().map(Transport::toString).collect(joining(", "));
    return names.isEmpty() ? "an unknown transport" : names;
  }

  public static String count(long number, String noun) {
    return number + " " + noun + (number == 1 ? "" : "s");
  }

  public static String traffic(long messages, long bytes) {
    return count(messages, "message") + " (" + count(bytes, "byte") + ")";
  }
}
