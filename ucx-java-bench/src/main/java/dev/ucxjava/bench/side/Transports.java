package dev.ucxjava.bench.side;

import static java.util.stream.Collectors.joining;

import dev.ucxjava.Transport;
import java.util.List;

/** How a report names an endpoint's transports. */
final class Transports {
  private Transports() {}

  static String describe(List<Transport> transports) {
    return transports.stream().map(Transport::toString).collect(joining(" "));
  }
}
