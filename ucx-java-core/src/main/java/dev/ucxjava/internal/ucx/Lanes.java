package dev.ucxjava.internal.ucx;

import dev.ucxjava.Transport;
import dev.ucxjava.internal.bindings.ucp.Ucp;
import dev.ucxjava.internal.os.PrintedText;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads an endpoint's lanes from UCX's printed description. {@code ucp_ep_query} will not do: it
 * reports nothing on UCX 1.13, and later lists the connection manager as a TCP transport.
 */
public final class Lanes {
  private static final Pattern LANE =
      Pattern.compile("lane\\[\\d+]:\\s+\\d+:([^/\\s]+)/(\\S+)\\.\\d+ (.*)");
  private static final Pattern FOR_MESSAGES = Pattern.compile("\\bam\\b");
  private static final Pattern FOR_DATA = Pattern.compile("#\\d|tag_offload|rkey_ptr");

  private Lanes() {}

  /** The transports of the {@code ucp_ep_h} with that address. */
  public static List<Transport> of(long endpoint) {
    return parse(
        PrintedText.of(stream -> Ucp.ucp_ep_print_info(MemorySegment.ofAddress(endpoint), stream)));
  }

  static List<Transport> parse(String description) {
    List<Transport> transports = new ArrayList<>();
    for (Matcher lane = LANE.matcher(description); lane.find(); ) {
      Transport transport = new Transport(lane.group(1), lane.group(2));
      if (FOR_MESSAGES.matcher(lane.group(3)).find()) {
        transports.addFirst(transport);
      } else if (FOR_DATA.matcher(lane.group(3)).find()) {
        transports.add(transport);
      }
    }
    return transports.stream().distinct().toList();
  }
}
