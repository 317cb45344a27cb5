package dev.ucxjava;

import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static dev.ucxjava.testing.Waits.until;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.Pair;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class MemoryRulesTest {
  /** Goes by rendezvous, so UCX reads it only when the receive is posted. */
  private static final int LARGE = 8 << 20;

  @Test
  void foreignMemoryIsCopiedAndCounted() {
    try (Pair pair = new Pair();
        Arena shared = Arena.ofShared()) {
      List<MemorySegment> segments =
          List.of(
              MemorySegment.ofArray(new byte[1000]),
              MemorySegment.ofBuffer(ByteBuffer.allocateDirect(1000)),
              shared.allocate(1000),
              Arena.ofAuto().allocate(1000));
      for (MemorySegment segment : segments) {
        await(pair.client.send(1, Bytes.fill(segment, 1)));
        await(pair.server.receive(1, segment.fill((byte) 0)));
        Bytes.check(segment, 1000, 1);
      }
      assertThat(pair.clientWorker.stats().bytesCopied()).isEqualTo(8 * 1000);
      pair.awaitIdle();
    }
  }

  @Test
  void aConfinedArenaMayCloseRightAfterASend() {
    try (Pair pair = new Pair()) {
      try (Arena confined = Arena.ofConfined()) {
        pair.client.send(1, Bytes.fill(confined.allocate(LARGE), 1));
      }
      Bytes.check(await(pair.server.receive(1, Arena.ofAuto())), LARGE, 1);
    }
  }

  @Test
  void anArenaClosedInFlightEndsJavasAccessButNotUcxs() {
    try (Pair pair = new Pair()) {
      Arena arena = pair.context.newArena();
      MemorySegment data = Bytes.fill(arena.allocate(LARGE), 1);
      CompletableFuture<Void> sent = pair.client.send(1, data);
      arena.close();
      assertThatThrownBy(() -> data.get(JAVA_BYTE, 0)).isInstanceOf(IllegalStateException.class);
      assertThat(sent).isNotDone();
      try (Buffer received = await(pair.server.receive(1))) {
        Bytes.check(received.segment(), LARGE, 1);
      }
      assertThat(pair.clientWorker.stats().bytesCopied()).isZero();
    }
  }

  @Test
  void aReceiveWhoseArenaWasClosedFailsAndLosesNoMessage() {
    try (Pair pair = new Pair()) {
      for (Arena arena : List.of(pair.context.newArena(), Arena.ofShared())) {
        CompletableFuture<Received> orphan = pair.server.receive(1, arena.allocate(8));
        arena.close();
        await(pair.client.send(1, Bytes.of("kept")));
        assertThat(failureOf(orphan)).hasMessageContaining("arena was closed");
        assertThat(Bytes.text(await(pair.server.receive(1, Arena.ofAuto())))).isEqualTo("kept");
      }
    }
  }

  @Test
  void aBufferClosedInFlightIsNotReusedUntilItsSendEnds() {
    try (Pair pair = new Pair()) {
      long address;
      try (Buffer buffer = pair.context.allocate(LARGE)) {
        address = buffer.segment().address();
        pair.client.send(1, Bytes.fill(buffer.segment(), 1));
      }
      try (Buffer other = pair.context.allocate(LARGE)) {
        assertThat(other.segment().address()).isNotEqualTo(address);
        await(pair.server.receive(1, other.segment()));
        Bytes.check(other.segment(), LARGE, 1);
        until("the send ends", () -> pair.clientWorker.stats().pendingOperations() == 0);
        try (Buffer reused = pair.context.allocate(LARGE)) {
          assertThat(reused.segment().address()).isEqualTo(address);
        }
      }
      pair.awaitIdle();
    }
  }

  @Test
  void aSegmentKeptPastItsBufferAndContextStaysMapped() {
    MemorySegment stale;
    try (Context context = Context.create();
        Buffer buffer = context.allocate(LARGE)) {
      stale = buffer.segment();
    }
    System.gc();
    Bytes.check(Bytes.fill(stale, 3), LARGE, 3);
  }

  @Test
  void borrowedMemoryIsReleasedOnceClosedAndLetGo() {
    try (Pair pair = new Pair();
        Arena lender = Arena.ofShared()) {
      AtomicInteger released = new AtomicInteger();
      MemorySegment memory = lender.allocate(LARGE + 64);
      Buffer loan = pair.context.borrow(memory, released::incrementAndGet);
      CompletableFuture<Void> sent = pair.client.send(1, Bytes.fill(loan.segment().asSlice(64), 1));
      loan.close();
      loan.close();
      assertThat(released).hasValue(0);
      try (Buffer received = await(pair.server.receive(1))) {
        Bytes.check(received.segment(), LARGE, 1);
      }
      await(sent);
      until("the loan is released", () -> released.get() == 1);
      assertThat(pair.clientWorker.stats().bytesCopied()).isZero();
    }
  }
}
