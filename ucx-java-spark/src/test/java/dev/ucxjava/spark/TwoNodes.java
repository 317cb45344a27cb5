package dev.ucxjava.spark;

import dev.ucxjava.testing.Route;
import java.io.IOException;
import java.nio.file.Path;
import org.apache.spark.SparkConf;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A server and a client in this process, which must hold nothing once a test has ended. */
abstract class TwoNodes {
  static final int SMALL = 1000;
  static final int LARGE = 3 * Requests.LARGEST_PIECE + 17;

  @TempDir Path folder;
  Node server;
  Node client;

  private Route route = Route.SHARED_MEMORY;
  private int maps;

  static SparkConf withoutRetries() {
    return new SparkConf().set("spark.shuffle.io.maxRetries", "0");
  }

  @BeforeEach
  void start() {
    server = new Node(folder, withoutRetries(), route);
    client = newClient(withoutRetries());
  }

  @AfterEach
  void nothingIsLeft() {
    try (Node first = server;
        Node second = client) {
      second.awaitIdle();
      first.awaitIdle();
    }
  }

  void restartOn(Route other) {
    client.close();
    server.close();
    route = other;
    start();
  }

  void reconfigureClient(SparkConf conf) {
    client.close();
    client = newClient(conf);
  }

  String newBlock(int size) throws IOException {
    return Node.write(folder, "shuffle_0_" + maps++ + "_0", size);
  }

  private Node newClient(SparkConf conf) {
    Node node = new Node(folder, conf, route);
    node.directory.put(Fetch.SERVER, server.transport.address());
    return node;
  }
}
