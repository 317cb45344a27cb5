package dev.ucxjava;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.UcxPrefix;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.Test;

class ComponentTest {
  private static final double MEGABYTE = 1 << 20;

  /** Prints the survey as {@code ucx_info -d} does, and compares the lines of those kinds. */
  @Test
  void agreesWithUcxInfo() {
    String kinds =
        "(Memory domain|Component|Transport|Device|Type|bandwidth|latency|overhead|max eps"
            + "|am_short|am_bcopy|am_zcopy|put_short|get_bcopy): .*";
    List<String> printed =
        UcxPrefix.tool("ucx_info", "-d")
            .env("UCX_MEM_EVENTS", "no")
            .run()
            .lines()
            .map(line -> line.replaceAll("^#\\s*|, up to \\d+ iov| \\+ \\S+ \\* N", ""))
            .filter(line -> line.matches(kinds))
            .toList();

    List<String> ours = new ArrayList<>();
    for (Component component : Component.discover()) {
      for (MemoryDomain domain : component.memoryDomains()) {
        ours.add("Memory domain: " + domain.name());
        ours.add("Component: " + component.name());
        domain.transports().forEach(transport -> print(transport, ours));
      }
    }
    assertThat(ours).contains("Transport: tcp", "Transport: sysv").isEqualTo(printed);
  }

  @Test
  void coversWhatEndpointsUseAndKnowsTheMemoryDomains() {
    List<Component> components = Component.discover();
    try (Pair pair = new Pair()) {
      assertThat(components.stream().flatMap(component -> component.transports().stream()))
          .extracting(TransportInfo::transport)
          .containsAll(pair.client.transports());
    }
    Component tcp = named("tcp", components);
    assertThat(tcp.connectionManager()).isTrue();
    assertThat(tcp.transports()).allMatch(info -> info.detectsPeerFailure() && !info.atomics());
    MemoryDomain sysv = named("sysv", components).memoryDomains().getFirst();
    assertThat(sysv.maxAllocation()).isPositive();
    assertThat(sysv.maxRegistration()).isZero();
    assertThat(sysv.remoteKeySize()).isEqualTo(12);
    assertThat(sysv.memoryTypes()).containsExactly("host");
    assertThat(sysv.transports()).allMatch(TransportInfo::atomics);
  }

  private static Component named(String name, List<Component> components) {
    return components.stream().filter(each -> each.name().equals(name)).findFirst().orElseThrow();
  }

  private static void print(TransportInfo info, List<String> lines) {
    lines.add("Transport: " + info.transport().name());
    lines.add("Device: " + info.transport().device());
    lines.add(
        switch (info.deviceType()) {
          case NETWORK -> "Type: network";
          case SHARED_MEMORY -> "Type: intra-node";
          case ACCELERATOR -> "Type: accelerator";
          case SELF -> "Type: loopback";
        });
    lines.add(
        String.format(
            Locale.ROOT,
            "bandwidth: %.2f/ppn + %.2f MB/sec",
            info.sharedBandwidth() / MEGABYTE,
            info.dedicatedBandwidth() / MEGABYTE));
    lines.add("latency: " + info.latency().toNanos() + " nsec");
    lines.add("overhead: " + info.overhead().toNanos() + " nsec");
    printLimit("put_short", info.put().inline(), lines);
    printLimit("get_bcopy", info.get().copied(), lines);
    printLimit("am_short", info.messages().inline(), lines);
    printLimit("am_bcopy", info.messages().copied(), lines);
    printLimit("am_zcopy", info.messages().zeroCopy(), lines);
    lines.add("max eps: " + (info.maxEndpoints() == Long.MAX_VALUE ? "inf" : info.maxEndpoints()));
  }

  private static void printLimit(String name, long size, List<String> lines) {
    if (size == Long.MAX_VALUE) {
      lines.add(name + ": unlimited");
    } else if (size > 0) {
      int units = Long.numberOfTrailingZeros(size) / 10;
      lines.add(name + ": <= " + (size >> 10 * units) + List.of("", "K", "M", "G").get(units));
    }
  }
}
