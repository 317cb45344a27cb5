package dev.ucxjava.spark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.Context;
import dev.ucxjava.Delivery;
import dev.ucxjava.Endpoint;
import dev.ucxjava.MessageRejectedException;
import dev.ucxjava.spark.Requests.Block;
import dev.ucxjava.spark.Requests.Piece;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.ChildProcess;
import dev.ucxjava.testing.Route;
import dev.ucxjava.testing.Waits;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.util.Collections;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import org.apache.spark.ExecutorDeadException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FailureTest extends TwoNodes {
  private static final long TAG = 7;

  @Test
  void aMissingBlockIsNamedAndTheConnectionLivesOn() throws IOException {
    assertThat(new Fetch(client, "shuffle_7_8_9").failure("shuffle_7_8_9"))
        .isInstanceOf(MessageRejectedException.class)
        .hasMessageContainingAll("NoSuchFileException", "shuffle_7_8_9");

    String name = newBlock(SMALL);
    new Fetch(client, name).check(name, SMALL);
  }

  @ParameterizedTest
  @ValueSource(ints = {SMALL, LARGE})
  void aFileShorterThanItsIndexSaysIsRefused(int size) throws IOException {
    String name = newBlock(size);
    Files.writeString(folder.resolve(name + ".size"), String.valueOf(size + 10_000));

    assertThat(new Fetch(client, name).failure(name))
        .hasMessageContaining("shorter than its index");
  }

  @Test
  void anotherApplicationGetsNothing() throws IOException {
    String name = newBlock(SMALL);
    client.directory.put(
        Fetch.SERVER, new ServerAddress(server.transport.address().socket(), UUID.randomUUID()));

    assertThat(new Fetch(client, name).failure(name)).hasMessageContaining("another application");
    assertThat(server.metric("bytesServed")).isZero();
  }

  @Test
  void anExecutorWithoutTheApplicationsSecretCannotConnect() throws IOException {
    String name = newBlock(SMALL);
    server.close();
    server = new Node(folder, withoutRetries().set("spark.authenticate.secret", "ours"));

    reconfigureClient(withoutRetries().set("spark.authenticate.secret", "theirs"));
    assertThat(new Fetch(client, name).failure(name)).hasStackTraceContaining("another secret");

    reconfigureClient(withoutRetries().set("spark.authenticate.secret", "ours"));
    new Fetch(client, name).check(name, SMALL);
  }

  @Test
  void onlyShuffleBlocksCanBeAskedFor() throws IOException {
    for (String name : List.of("rdd_0_0", "shuffle_0_0_0.data")) {
      Node.write(folder, name, SMALL);
      assertThat(new Fetch(client, name).failure(name)).hasMessageContaining("not a shuffle block");
    }
  }

  @Test
  void malformedRequestsAreRefusedWithTheReason() throws IOException {
    Block block = Block.named(newBlock(SMALL));
    UUID key = server.transport.address().key();
    MemorySegment negativeShuffle = Requests.batch(key, TAG, List.of(block));
    negativeShuffle.set(ValueLayout.JAVA_INT_UNALIGNED, 24, -1);
    MemorySegment tooMany = Requests.batch(key, TAG, Collections.nCopies(33, block));
    MemorySegment whole = Requests.piece(key, TAG, new Piece(block, 0, SMALL));

    try (Context context = Context.create()) {
      Endpoint raw = Waits.await(context.newWorker().connect(server.transport.address().socket()));
      assertRefused(raw, Requests.BATCH, MemorySegment.NULL, "wrong length");
      assertRefused(raw, Requests.BATCH, tooMany, "wrong length");
      assertRefused(raw, Requests.BATCH, negativeShuffle, "no block has shuffle -1");
      assertRefused(raw, Requests.PIECE, whole.asSlice(0, 30), "wrong length");
      for (long offset : new long[] {1, Long.MAX_VALUE}) {
        MemorySegment beyond = Requests.piece(key, TAG, new Piece(block, offset, SMALL));
        assertRefused(raw, Requests.PIECE, beyond, "outside the block");
      }
      Waits.await(raw.sendMessage(Requests.PIECE, whole, MemorySegment.NULL, Delivery.CONFIRMED));
      try (var answer = Waits.await(raw.receive(TAG))) {
        Bytes.check(answer.segment(), SMALL, SMALL);
      }
    }
  }

  @Test
  void anExecutorThatTheDriverHasLostFailsWithoutRetries() throws IOException {
    reconfigureClient(
        withoutRetries()
            .set("spark.shuffle.io.maxRetries", "3")
            .set("spark.shuffle.io.retryWait", "1h"));
    client.directory.clear();
    String name = newBlock(SMALL);

    assertThat(new Fetch(client, name).failure(name)).isInstanceOf(ExecutorDeadException.class);
  }

  @Test
  void aBrokenConnectionIsMadeAgainAndTheFetchRetried() throws IOException {
    reconfigureClient(
        withoutRetries()
            .set("spark.shuffle.io.maxRetries", "3")
            .set("spark.shuffle.io.retryWait", "1s"));
    String name = newBlock(LARGE);
    Fetch fetch;
    try (Node doomed = new Node(folder, withoutRetries())) {
      doomed.disk = new CompletableFuture<>();
      client.directory.put(Fetch.SERVER, doomed.transport.address());
      fetch = new Fetch(client, name);
      Waits.until("the request is out", () -> client.metric("pendingOperations") > 0);
      client.directory.put(Fetch.SERVER, server.transport.address());
      doomed.transport.close();
    }

    fetch.check(name, LARGE);
    assertThat(server.metric("bytesServed")).isEqualTo(LARGE);
  }

  @Test
  void aServerThatIsStuckOnItsDiskTimesOutAndServesAgainLater() throws IOException {
    reconfigureClient(
        withoutRetries()
            .set("spark.shuffle.io.connectionTimeout", "3s")
            .set("spark.shuffle.io.connectionCreationTimeout", "30s"));
    String name = newBlock(SMALL);
    server.disk = new CompletableFuture<>();

    assertThat(new Fetch(client, name).failure(name))
        .isInstanceOf(IOException.class)
        .hasCauseInstanceOf(TimeoutException.class);
    server.disk.complete(true);

    new Fetch(client, name).check(name, SMALL);
  }

  @Test
  void aServerWithAFullPoolIsWorthARetry() throws IOException {
    server.close();
    Context.Builder tight = Context.builder().poolLimit(Requests.LARGEST_PIECE / 2);
    server = new Node(folder, withoutRetries(), tight, InetAddress.getLoopbackAddress());
    reconfigureClient(withoutRetries());
    String name = newBlock(LARGE);

    assertThat(new Fetch(client, name).failure(name))
        .isInstanceOf(IOException.class)
        .hasCauseInstanceOf(MessageRejectedException.class)
        .hasMessageContaining("poolLimit");
  }

  @Test
  void aBlockOutlivesTheServerThatHandedItOver() throws IOException {
    String name = newBlock(LARGE);
    Fetch fetch;
    try (var _ = serveFromAChild(Route.SHARED_MEMORY)) {
      fetch = new Fetch(client, name);
      assertThat(fetch.block(name).size()).isEqualTo(LARGE);
    }

    fetch.check(name, LARGE);
  }

  @ParameterizedTest
  @CsvSource({"SHARED_MEMORY, KILL", "SOCKET, KILL", "TCP, KILL", "SHARED_MEMORY, STOP"})
  void aServerThatDiesOrFreezesInMidBlockFailsTheFetch(Route route, ChildProcess.Signal signal)
      throws IOException {
    restartOn(route);
    reconfigureClient(
        withoutRetries()
            .set("spark.shuffle.io.connectionTimeout", "5s")
            .set("spark.shuffle.io.connectionCreationTimeout", "30s"));
    String name = newBlock(0);
    try (var file = new RandomAccessFile(folder.resolve(name).toFile(), "rw")) {
      // Sparse, and far more than can pass before the signal lands.
      file.setLength(8L << 30);
    }
    try (var child = serveFromAChild(route)) {
      var fetch = new Fetch(client, name);
      Waits.until("bytes flow", () -> client.metric("ucxBytesReceived") > Requests.LARGEST_PIECE);

      child.signal(signal);

      assertThat(fetch.failure(name))
          .isInstanceOf(IOException.class)
          .hasMessageContaining("cannot fetch from executor server");
      client.awaitIdle();
    }
  }

  private ChildProcess serveFromAChild(Route route) {
    ChildProcess child = ChildProcess.java(Node.class, folder.toString(), route.name()).start();
    try {
      String[] words = child.awaitLine("serving ").split(" ");
      var socket = new InetSocketAddress("127.0.0.1", Integer.parseInt(words[1]));
      client.directory.put(Fetch.SERVER, new ServerAddress(socket, UUID.fromString(words[2])));
      return child;
    } catch (AssertionError e) {
      child.close();
      throw e;
    }
  }

  private static void assertRefused(Endpoint to, int id, MemorySegment request, String reason) {
    assertThat(Waits.failureOf(to.sendMessage(id, request, MemorySegment.NULL, Delivery.CONFIRMED)))
        .isInstanceOf(MessageRejectedException.class)
        .hasMessageContaining(reason);
  }
}
