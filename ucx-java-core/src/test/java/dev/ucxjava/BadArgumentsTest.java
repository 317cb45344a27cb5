package dev.ucxjava;

import static dev.ucxjava.testing.Waits.await;
import static java.lang.foreign.MemorySegment.NULL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Route;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.time.Duration;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class BadArgumentsTest {
  private final Pair pair = new Pair();

  @AfterEach
  void nothingReachedUcxOrWasLeftBehind() {
    try (pair) {
      assertThat(pair.clientWorker.stats().traffic().messagesSent()).isZero();
      pair.awaitIdle();
    }
  }

  private static void refused(ThrowingCallable call, String... words) {
    assertThatThrownBy(call)
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContainingAll(words);
  }

  private static void closed(ThrowingCallable call, String what) {
    assertThatThrownBy(call)
        .isInstanceOf(IllegalStateException.class)
        .hasMessageContainingAll(what, "closed");
  }

  @Test
  void tags() {
    refused(() -> pair.client.send(1L << 48, NULL), "0x1000000000000", "48 bits");
    refused(() -> pair.client.receive(-1), "48 bits");
    refused(() -> pair.clientWorker.receive(new TagFilter(-1, 1), NULL), "48 bits");
  }

  @Test
  void idsAndHeaders() {
    refused(() -> pair.client.sendMessage(65_541, NULL, NULL), "65541", "65535");
    refused(() -> pair.clientWorker.onMessage(-1, message -> null), "-1", "65535");
    int most = pair.clientWorker.maxHeaderSize();
    refused(() -> pair.client.sendMessage(1, Bytes.pattern(most + 1, 0), NULL), "limit of " + most);
    refused(() -> pair.client.request(1, Bytes.pattern(1 << 20, 0), NULL), "limit of " + most);
    pair.clientWorker.onMessage(1, message -> null);
    assertThatThrownBy(() -> pair.clientWorker.onMessage(1, message -> null))
        .hasMessageContaining("has a handler");
  }

  @Test
  void segments() {
    try (Arena confined = Arena.ofConfined()) {
      refused(() -> pair.client.receive(1, confined.allocate(8)), "confined", "newArena");
      refused(() -> pair.client.receive(1, confined), "confined", "newArena");
    }
    refused(() -> pair.client.receive(1, Bytes.of("x").asReadOnly()), "read-only");
    refused(() -> pair.context.borrow(Bytes.of("x"), () -> {}), "heap");
    refused(() -> pair.context.allocate(-1), "-1");
  }

  @Test
  void closedMemory() {
    Arena arena = pair.context.newArena();
    MemorySegment segment = arena.allocate(1000);
    arena.close();
    closed(() -> pair.client.send(1, segment), "arena");
    closed(() -> pair.client.send(1, segment.asSlice(0, 8)), "arena");
    closed(() -> pair.client.receive(1, segment), "arena");
    closed(() -> pair.client.receive(1, arena), "arena");
    closed(() -> pair.client.request(1, segment, Bytes.pattern(1000, 0)), "");
    Buffer buffer = pair.context.allocate(1000);
    MemorySegment stale = buffer.segment();
    buffer.close();
    closed(buffer::segment, "buffer");
    closed(() -> pair.client.send(1, stale), "buffer");
  }

  @Test
  void addresses() {
    refused(
        () -> pair.clientWorker.connect(InetSocketAddress.createUnresolved("nowhere.invalid", 1)),
        "nowhere.invalid");
    Worker plain = pair.context.workerBuilder().wire(Wire.PLAIN).build();
    refused(() -> plain.connect(new InetSocketAddress("::1", 1)), "IPv6", "TCP_AF_PRIO");
    refused(() -> plain.listen(new InetSocketAddress("::1", 0), peer -> {}), "IPv6");
    assertThatThrownBy(() -> pair.clientWorker.listen(pair.listener.localAddress(), peer -> {}))
        .isInstanceOf(AddressInUseException.class)
        .hasMessageContaining("127.0.0.1:" + pair.listener.localAddress().getPort());
  }

  @Test
  void settings() {
    refused(() -> Context.builder().option("tls", "tcp"), "'tls'");
    refused(() -> Context.builder().option("RNDV_THRESH", "many").build(), "RNDV_THRESH", "many");
    refused(() -> pair.context.workerBuilder().peerTimeout(Duration.ZERO), "peerTimeout");
    refused(() -> pair.context.workerBuilder().receiveWindow(0), "receiveWindow");
    refused(() -> pair.context.workerBuilder().peerFailureDetection(false).build(), "plain wire");
    refused(
        () -> pair.context.workerBuilder().threadFactory(Thread.ofVirtual().factory()).build(),
        "platform");
  }

  @Test
  void featuresOfTheManagedWire() {
    try (Pair plain = new Pair(Route.SHARED_MEMORY, Wire.PLAIN)) {
      assertThatThrownBy(() -> plain.client.request(1, NULL, NULL))
          .isInstanceOf(UnsupportedOperationException.class)
          .hasMessageContaining("managed wire");
    }
  }

  @Test
  void closedObjects() {
    await(pair.client.closeAsync());
    closed(() -> pair.client.send(1, NULL), "endpoint");
    closed(() -> pair.client.receive(1), "endpoint");
    closed(() -> pair.client.sendMessage(1, NULL, NULL), "endpoint");
    pair.clientWorker.close();
    closed(() -> pair.clientWorker.receive(1), "worker");
    closed(() -> pair.clientWorker.connect(pair.listener.localAddress()), "worker");
    closed(() -> pair.clientWorker.listen(Pair.ANY_PORT, peer -> {}), "worker");
    closed(() -> pair.clientWorker.onMessage(1, message -> null), "worker");
    pair.context.close();
    closed(pair.context::newWorker, "context");
    closed(() -> pair.context.allocate(1), "context");
  }
}
