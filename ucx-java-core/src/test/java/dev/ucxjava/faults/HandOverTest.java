package dev.ucxjava.faults;

import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.ucxjava.Buffer;
import dev.ucxjava.Context;
import dev.ucxjava.Endpoint;
import dev.ucxjava.Wire;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.OnEveryPath;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Route;
import dev.ucxjava.testing.Waits;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A buffer that is handed over, and whose pages a neighbour so comes to own. */
class HandOverTest {
  private static final int SIZE = 3 << 20;

  @OnEveryPath
  void itsBytesArriveOnEveryLaneAndInEveryFormOfReceive(Route route, Wire wire) {
    try (var pair = new Pair(route, wire);
        Arena arena = pair.context.newArena()) {
      for (int size : new int[] {0, 8, 20_000, SIZE}) {
        Buffer buffer = filled(pair.context, size, 1);
        var sent = pair.client.handOver(Peer.DATA, buffer);
        assertThatIllegalStateException().isThrownBy(buffer::segment);
        assertThatIllegalStateException().isThrownBy(() -> pair.client.handOver(Peer.DATA, buffer));
        Bytes.checkAndClose(await(pair.server.receive(Peer.DATA)), size, 1);
        await(sent);

        var into = pair.server.receive(Peer.DATA, arena);
        pair.client.handOver(Peer.DATA, filled(pair.context, size, 2));
        Bytes.check(await(into), size, 2);
      }
    }
  }

  /** The stale segment is only a window on the pages, for the test to see whose they are. */
  @Test
  void aNeighbourGetsTheSamePagesAlsoPastTheWindowAndCanPassThemOn() {
    try (var pair = new Pair(builder -> builder.receiveWindow(1))) {
      List<Buffer> buffers = List.of(filled(pair.context, SIZE, 0), filled(pair.context, SIZE, 0));
      List<MemorySegment> windows = buffers.stream().map(Buffer::segment).toList();
      buffers.forEach(buffer -> pair.client.handOver(Peer.DATA, buffer));

      for (MemorySegment window : windows) {
        Buffer received = await(pair.server.receive(Peer.DATA));
        Bytes.fill(received.segment(), 1);
        Bytes.check(window, SIZE, 1);
        pair.server.handOver(Peer.DATA, received);
        try (Buffer again = await(pair.client.receive(Peer.DATA))) {
          Bytes.fill(again.segment(), 2);
          Bytes.check(window, SIZE, 2);
          assertThat(isInPool(pair.context, window.address())).isFalse();
        }
        Waits.until("it has come back", () -> isInPool(pair.context, window.address()));
      }
    }
  }

  @Test
  void aBufferThatSomebodyElseStillUsesIsCopied() {
    try (var pair = new Pair();
        Buffer kept = filled(pair.context, SIZE, 1)) {
      pair.client.handOver(Peer.DATA, kept.retain());
      try (Buffer received = await(pair.server.receive(Peer.DATA))) {
        Bytes.fill(received.segment(), 2);
      }
      Bytes.check(kept.segment(), SIZE, 1);
    }
  }

  @Test
  void itOutlivesItsSender() {
    try (var server = new Server(Route.SHARED_MEMORY);
        var peer = new Peer(Route.SHARED_MEMORY)) {
      Endpoint endpoint = peer.connectTo(server);
      peer.tell("hand-over " + SIZE);
      try (Buffer received = await(endpoint.receive(Peer.DATA))) {
        peer.kill();
        failureOf(endpoint.closed());
        System.gc();
        Bytes.check(received.segment(), SIZE, 0);
        Bytes.fill(received.segment(), 1);
      }
    }
  }

  @Test
  void aStoppedHolderKeepsItPastTheConnectionAndADeadOneLosesIt() {
    try (var server = new Server(Route.SHARED_MEMORY);
        var peer = new Peer(Route.SHARED_MEMORY)) {
      Endpoint endpoint = peer.connectTo(server);
      Buffer buffer = filled(server.context, SIZE, 0);
      long address = buffer.segment().address();
      await(endpoint.handOver(Peer.DATA, buffer));
      peer.tell("keep");
      peer.freeze();
      endpoint.abort();
      assertThat(isInPool(server.context, address)).isFalse();

      peer.thaw();
      peer.tell("check-kept");
      peer.kill();
      Waits.until("it has come back", () -> isInPool(server.context, address));
    }
  }

  private static Buffer filled(Context context, int size, long seed) {
    Buffer buffer = context.allocate(size);
    Bytes.fill(buffer.segment(), seed);
    return buffer;
  }

  /** Takes more blocks than the test has ever had, and scribbles on them. */
  private static boolean isInPool(Context context, long address) {
    List<Buffer> taken = Stream.generate(() -> context.allocate(SIZE)).limit(8).toList();
    boolean found = taken.stream().anyMatch(each -> each.segment().address() == address);
    taken.forEach(each -> each.segment().set(JAVA_LONG, 0, -1));
    taken.forEach(Buffer::close);
    return found;
  }
}
