package dev.ucxjava.spark;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import com.codahale.metrics.Counter;
import com.codahale.metrics.Gauge;
import dev.ucxjava.Context;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.Route;
import dev.ucxjava.testing.Waits;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.SparkConf;
import org.apache.spark.network.buffer.FileSegmentManagedBuffer;
import org.apache.spark.storage.BlockId;

/** An executor's transport without Spark around it. Each block has a file, named as it is. */
final class Node implements AutoCloseable {
  /** Blocks start here in their files, so that no offset falls on a page by luck. */
  static final int OFFSET = 13;

  final Map<String, ServerAddress> directory = new ConcurrentHashMap<>();
  final ShuffleTransport transport;

  /** Stands for a disk that does not answer, while it is incomplete. */
  volatile CompletableFuture<Boolean> disk = CompletableFuture.completedFuture(true);

  private final Path folder;
  private final SparkConf conf;

  Node(Path folder, SparkConf conf) {
    this(folder, conf, Route.SHARED_MEMORY);
  }

  Node(Path folder, SparkConf conf, Route route) {
    this(folder, conf, route.builder(), InetAddress.getLoopbackAddress());
  }

  Node(Path folder, SparkConf conf, InetAddress host) {
    this(folder, conf, Context.builder(), host);
  }

  Node(Path folder, SparkConf conf, Context.Builder ucx, InetAddress host) {
    this.folder = folder;
    this.conf = conf;
    transport =
        new ShuffleTransport(
            ucx,
            conf,
            host,
            Optional.ofNullable(conf.get("spark.authenticate.secret", null)),
            this::locate,
            id -> CompletableFuture.completedFuture(Optional.ofNullable(directory.get(id))));
  }

  /** Serves the folder, by a route, until standard input ends. */
  static void main(String[] arguments) throws IOException {
    try (Node node =
        new Node(Path.of(arguments[0]), new SparkConf(), Route.valueOf(arguments[1]))) {
      ServerAddress address = node.transport.address();
      System.out.println("serving " + address.socket().getPort() + " " + address.key());
      System.in.readAllBytes();
    }
  }

  /** Writes a block whose pattern has its size as the seed, and returns its name. */
  static String write(Path folder, String name, int size) throws IOException {
    try (FileChannel file = FileChannel.open(folder.resolve(name), CREATE_NEW, WRITE)) {
      file.write(Bytes.pattern(OFFSET, 0).asByteBuffer());
      file.write(Bytes.pattern(size, size).asByteBuffer());
    }
    return name;
  }

  long metric(String name) {
    return switch (transport.metrics().metricRegistry().getMetrics().get(name)) {
      case Counter counter -> counter.getCount();
      case Gauge<?> gauge -> (Long) gauge.getValue();
      default -> throw new AssertionError(name);
    };
  }

  void awaitIdle() {
    for (String name : List.of("pendingOperations", "bytesPooled")) {
      Waits.until(name + " is 0", () -> metric(name) == 0);
    }
  }

  @Override
  public void close() {
    disk.complete(true);
    transport.close();
  }

  private FileSegmentManagedBuffer locate(BlockId block) throws IOException {
    Waits.await(disk);
    Path file = folder.resolve(block.name());
    Path claimedSize = folder.resolve(block.name() + ".size");
    long size =
        Files.exists(claimedSize)
            ? Long.parseLong(Files.readString(claimedSize))
            : Files.size(file) - OFFSET;
    return new FileSegmentManagedBuffer(Settings.transport(conf), file.toFile(), OFFSET, size);
  }
}
