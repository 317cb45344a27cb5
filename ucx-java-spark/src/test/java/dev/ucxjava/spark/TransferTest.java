package dev.ucxjava.spark;

import static dev.ucxjava.spark.Requests.LARGEST_INLINE;
import static dev.ucxjava.spark.Requests.LARGEST_PIECE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.Route;
import dev.ucxjava.testing.Waits;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.spark.network.buffer.FileSegmentManagedBuffer;
import org.apache.spark.network.shuffle.DownloadFile;
import org.apache.spark.network.shuffle.DownloadFileManager;
import org.apache.spark.network.shuffle.SimpleDownloadFile;
import org.apache.spark.network.util.TransportConf;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class TransferTest extends TwoNodes {
  @ParameterizedTest(name = "{0}, to disk: {1}")
  @CsvSource({
    "SHARED_MEMORY, false",
    "SHARED_MEMORY, true",
    "SOCKET, false",
    "SOCKET, true",
    "TCP, false"
  })
  void blocksOfEverySizeArriveWithoutAStagingCopy(Route route, boolean toDisk) throws IOException {
    restartOn(route);
    Map<String, Integer> sizes = new LinkedHashMap<>();
    for (int size :
        List.of(
            0, 1, LARGEST_INLINE, LARGEST_INLINE + 1, LARGEST_PIECE, LARGEST_PIECE + 1, LARGE)) {
      sizes.put(newBlock(size), size);
    }
    sizes.put(Node.write(folder, "shuffle_3_5000000000_2_9", SMALL), SMALL);

    try (var fetch = new Fetch(client, toDisk ? new Spills() : null, List.copyOf(sizes.keySet()))) {
      for (var block : sizes.entrySet()) {
        assertThat(fetch.block(block.getKey()) instanceof FileSegmentManagedBuffer)
            .isEqualTo(toDisk && block.getValue() > LARGEST_INLINE);
        fetch.check(block.getKey(), block.getValue());
      }
      client.awaitIdle();
    }

    long total = sizes.values().stream().mapToLong(size -> size).sum();
    assertThat(client.metric("blocksFetched")).isEqualTo(sizes.size());
    assertThat(client.metric("bytesFetched")).isEqualTo(total);
    assertThat(server.metric("bytesServed")).isEqualTo(total);
    assertThat(client.metric("ucxBytesReceived")).isEqualTo(total + 8L * sizes.size());
    assertThat(client.metric("ucxBytesCopied") + server.metric("ucxBytesCopied")).isZero();
  }

  @ParameterizedTest
  @EnumSource
  void manyTasksShareOneConnection(Route route) throws IOException {
    restartOn(route);
    Random random = new Random(1);
    Map<String, Integer> sizes = new LinkedHashMap<>();
    for (int i = 0; i < 10 * Requests.MOST_BLOCKS + 1; i++) {
      int size = random.nextInt(i % 10 == 0 ? 3 * LARGEST_INLINE : SMALL);
      sizes.put(newBlock(size), size);
    }
    List<Fetch> tasks = new ArrayList<>();
    for (int i = 0; i < 8; i++) {
      tasks.add(new Fetch(client, null, List.copyOf(sizes.keySet())));
    }
    for (Fetch task : tasks) {
      for (var block : sizes.entrySet()) {
        task.check(block.getKey(), block.getValue());
      }
    }
  }

  @ParameterizedTest(name = "to disk: {0}")
  @ValueSource(booleans = {false, true})
  @Timeout(180)
  void aBlockMayExceedTwoGibibytes(boolean toDisk) throws IOException {
    long size = (1L << 31) + 5;
    long[] marks = {0, LARGEST_PIECE, (1L << 31) - 1, 1L << 31, size - 1};
    String name = newBlock(0);
    try (var file = new RandomAccessFile(folder.resolve(name).toFile(), "rw")) {
      for (int i = 0; i < marks.length; i++) {
        file.seek(Node.OFFSET + marks[i]);
        file.write(200 + i);
      }
    }

    try (var fetch = new Fetch(client, toDisk ? new Spills() : null, List.of(name))) {
      for (long step = 1; step <= 8; step++) {
        long bytes = step << 28;
        Waits.until(bytes + " bytes came", () -> client.metric("ucxBytesReceived") >= bytes);
      }
      assertThat(fetch.block(name).size()).isEqualTo(size);
      try (InputStream in = fetch.block(name).createInputStream()) {
        for (int i = 0; i < marks.length; i++) {
          in.skipNBytes(i == 0 ? 0 : marks[i] - marks[i - 1] - 1);
          assertThat(in.read()).isEqualTo(200 + i);
        }
        assertThat(in.read()).isEqualTo(-1);
      }
    }
  }

  @ParameterizedTest
  @EnumSource
  void aServedFileIsNotKeptMappedOrOpen(Route route) throws IOException {
    restartOn(route);
    String small = newBlock(SMALL);
    String large = newBlock(LARGE);
    try (var fetch = new Fetch(client, small, large)) {
      fetch.check(small, SMALL);
      fetch.check(large, LARGE);
    }
    server.awaitIdle();
    assertThat(Jobs.filesInUse()).isNotEmpty().noneMatch(file -> file.contains(folder.toString()));
  }

  @Test
  void aBlockOfSeveralPiecesCanBeHadAsOneBuffer() throws IOException {
    String name = newBlock(LARGE);
    try (var fetch = new Fetch(client, name)) {
      Bytes.check(MemorySegment.ofBuffer(fetch.block(name).nioByteBuffer()), LARGE, LARGE);
    }
  }

  @Test
  void theEndOfATaskTakesBackWhatSparkStillHolds() throws IOException {
    String small = newBlock(SMALL);
    String large = newBlock(LARGE);
    var fetch = new Fetch(client, small, large);
    List<InputStream> streams =
        List.of(fetch.block(small).createInputStream(), fetch.block(large).createInputStream());
    assertThat(client.metric("bytesPooled")).isGreaterThan(LARGE);

    fetch.close();

    client.awaitIdle();
    for (InputStream in : streams) {
      assertThatIOException().isThrownBy(in::read).withMessageContaining("released");
    }
  }

  @Test
  void theEndOfATaskStopsItsRequests() throws IOException {
    String name = newBlock(LARGE);
    server.disk = new CompletableFuture<>();
    var fetch = new Fetch(client, name);
    Waits.until("the request is out", () -> client.metric("pendingOperations") > 0);

    fetch.close();
    server.disk.complete(true);

    Waits.until("the sizes came", () -> client.metric("ucxBytesReceived") > 0);
    client.awaitIdle();
    assertThat(server.metric("bytesServed")).isZero();
    assertThat(fetch.hasEnded(name)).isFalse();
  }

  @Test
  void aDownloadThatOutlivesItsTaskStopsAndDeletesItsFile() throws IOException {
    Spills spills = new Spills();
    spills.mayCreate = new CompletableFuture<>();
    try (var _ = new Fetch(client, spills, List.of(newBlock(LARGE)))) {
      Waits.until("the download starts", () -> spills.files.size() == 1);
    }
    spills.mayCreate.complete(true);

    Waits.until("the file is gone", () -> !Files.exists(spills.files.getFirst()));
    assertThat(server.metric("bytesServed")).isZero();
  }

  private final class Spills implements DownloadFileManager {
    final List<Path> files = new CopyOnWriteArrayList<>();
    volatile CompletableFuture<Boolean> mayCreate = CompletableFuture.completedFuture(true);

    private final AtomicInteger count = new AtomicInteger();

    @Override
    public DownloadFile createTempFile(TransportConf conf) {
      try {
        Path file = Files.createFile(folder.resolve("spill" + count.incrementAndGet()));
        files.add(file);
        Waits.await(mayCreate);
        return new SimpleDownloadFile(file.toFile(), conf);
      } catch (IOException e) {
        throw new AssertionError(e);
      }
    }

    @Override
    public boolean registerTempFileToClean(DownloadFile file) {
      return true;
    }
  }
}
