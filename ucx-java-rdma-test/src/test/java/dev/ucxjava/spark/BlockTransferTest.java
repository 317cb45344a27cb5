package dev.ucxjava.spark;

import static dev.ucxjava.spark.Requests.LARGEST_INLINE;
import static dev.ucxjava.spark.Requests.LARGEST_PIECE;

import dev.ucxjava.rdma.Rig;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.SparkConf;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Two executors' transports without a cluster. They take their options from the environment, in
 * which the rig leaves only RDMA.
 */
class BlockTransferTest {
  @TempDir Path folder;

  @Test
  void blocksThatTravelWithTheirSizesArrive() throws IOException {
    fetch(0, 1, 1000, LARGEST_INLINE);
  }

  @Test
  void blocksThatTravelInPiecesArrive() throws IOException {
    fetch(LARGEST_INLINE + 1, LARGEST_PIECE, LARGEST_PIECE + 1);
  }

  private void fetch(int... sizes) throws IOException {
    Map<String, Integer> blocks = new LinkedHashMap<>();
    for (int size : sizes) {
      blocks.put(Node.write(folder, "shuffle_0_" + blocks.size() + "_0", size), size);
    }
    SparkConf conf = new SparkConf().set("spark.shuffle.io.maxRetries", "0");
    try (Node server = new Node(folder, conf, Rig.ANY_PORT.getAddress());
        Node client = new Node(folder, conf, Rig.ANY_PORT.getAddress())) {
      client.directory.put(Fetch.SERVER, server.transport.address());
      long packets = Rig.packetsSent();
      try (var fetch = new Fetch(client, null, List.copyOf(blocks.keySet()))) {
        for (var block : blocks.entrySet()) {
          fetch.check(block.getKey(), block.getValue());
        }
      }
      Rig.assertCarried(blocks.values().stream().mapToLong(size -> size).sum(), packets);
      client.awaitIdle();
      server.awaitIdle();
    }
  }
}
