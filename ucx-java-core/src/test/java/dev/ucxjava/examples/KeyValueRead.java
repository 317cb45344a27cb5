package dev.ucxjava.examples;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.ucxjava.Context;
import dev.ucxjava.RemoteKey;
import dev.ucxjava.Tags;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.Map;

/** A table of strings that a client reads with no code running at the server. */
public final class KeyValueRead {
  private static final long KEY = Tags.of("table");
  private static final int SLOTS = 1024;
  private static final int SLOT_SIZE = 64;

  private KeyValueRead() {}

  public static void main(String[] arguments) {
    Map<String, String> capitals = Map.of("fr", "Paris", "jp", "Tokyo");
    System.out.println(lookUp(capitals, "jp"));
    System.out.println(lookUp(capitals, "pe"));
  }

  private static String lookUp(Map<String, String> entries, String name) {
    try (var context = Context.builder().remoteMemory(true).build();
        var server = context.newWorker();
        var client = context.newWorker()) {
      var table = server.allocateRegion(SLOTS * SLOT_SIZE);
      entries.forEach((k, v) -> slot(table.segment(), k).setString(0, k + "=" + v));
      var listener =
          server.listen(
              new InetSocketAddress("127.0.0.1", 0),
              peer -> peer.send(KEY, MemorySegment.ofArray(table.key().toBytes())));

      try (var endpoint = client.connect(listener.localAddress()).join();
          var key = endpoint.receive(KEY).join();
          var remote =
              endpoint.attach(RemoteKey.fromBytes(key.segment().toArray(JAVA_BYTE))).join();
          var slot = context.allocate(SLOT_SIZE)) {
        remote.get(offsetOf(name), slot.segment()).join();
        String entry = slot.segment().getString(0);
        return entry.startsWith(name + "=") ? entry.substring(name.length() + 1) : "not found";
      }
    }
  }

  private static MemorySegment slot(MemorySegment table, String name) {
    return table.asSlice(offsetOf(name), SLOT_SIZE);
  }

  /** As in a cache, a later name replaces an earlier one with the same slot. */
  private static long offsetOf(String name) {
    return Tags.of(name) % SLOTS * SLOT_SIZE;
  }
}
