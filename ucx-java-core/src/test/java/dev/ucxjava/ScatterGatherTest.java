package dev.ucxjava;

import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static dev.ucxjava.testing.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.OnEveryPath;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Route;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

class ScatterGatherTest {
  private final Random random = new Random(1);

  @OnEveryPath
  void eachSideCutsTheMessageAsItLikesInAnyKindOfMemory(Route route, Wire wire) {
    try (Pair pair = new Pair(route, wire);
        Arena ours = pair.context.newArena();
        Arena foreign = Arena.ofShared()) {
      for (int size : new int[] {0, 1, 300, 70_000, 3 << 20}) {
        List<MemorySegment> data = cut(Bytes.pattern(size, size), ours, foreign);
        List<MemorySegment> roomy = cut(Bytes.pattern(size + 9, -1), ours, foreign);
        CompletableFuture<Received> received = pair.server.scatterGather().receive(1, roomy);
        await(pair.client.scatterGather().send(1, data));
        assertThat(await(received).size()).isEqualTo(size);
        Bytes.check(join(roomy).asSlice(0, size), size, size);
        assertThat(join(roomy).asSlice(size).mismatch(Bytes.pattern(size + 9, -1).asSlice(size)))
            .isEqualTo(-1);

        List<MemorySegment> body = cut(Bytes.pattern(size, -1), ours, foreign);
        CompletableFuture<Void> handled = new CompletableFuture<>();
        try (var _ =
            pair.serverWorker.onMessage(
                2, message -> message.receiveInto(body).thenAccept(handled::complete))) {
          await(pair.client.scatterGather().sendMessage(2, Bytes.of("header"), data));
          await(handled);
        }
        Bytes.check(join(body), size, size);
      }
      pair.awaitIdle();
    }
  }

  @Test
  void onlyForeignPartsAreCopiedAndEveryPartIsHeldToTheEnd() {
    int size = 2 << 20;
    try (Pair pair = new Pair();
        Arena lender = Arena.ofShared()) {
      AtomicBoolean returned = new AtomicBoolean();
      CompletableFuture<Void> sent;
      try (Arena arena = pair.context.newArena();
          Buffer loan = pair.context.borrow(lender.allocate(size), () -> returned.set(true))) {
        List<MemorySegment> data =
            List.of(
                Bytes.fill(arena.allocate(size), 1),
                Bytes.pattern(1000, 2),
                Bytes.fill(loan.segment(), 3));
        // A message that nobody takes uses up the credit, so that the next one has to wait.
        pair.client.send(9, arena.allocate(40 << 20));
        sent = pair.client.scatterGather().send(1, data);
      }
      assertThat(returned).isFalse();
      assertThat(pair.clientWorker.stats().bytesCopied()).isEqualTo(1000);

      await(pair.server.claim(TagFilter.of(9))).close();
      try (Buffer whole = await(pair.server.receive(1))) {
        Bytes.check(whole.segment().asSlice(0, size), size, 1);
        Bytes.check(whole.segment().asSlice(size, 1000), 1000, 2);
        Bytes.check(whole.segment().asSlice(size + 1000), size, 3);
      }
      await(sent);
      until("the loan is returned", returned::get);
      pair.awaitIdle();
    }
  }

  @Test
  void unusablePartsLoseNoMessageAndHoldNoMemory() {
    try (Pair pair = new Pair();
        Arena confined = Arena.ofConfined()) {
      ScatterGather server = pair.server.scatterGather();
      MemorySegment heap = Bytes.pattern(4, 0);
      Arena arena = pair.context.newArena();
      MemorySegment closing = arena.allocate(4);
      assertThatThrownBy(() -> server.receive(1, List.of(heap, closing, confined.allocate(1))))
          .hasMessageContaining("confined");
      assertThat(server.receive(1, List.of(heap, closing)).cancel(false)).isTrue();
      CompletableFuture<Received> doomed = server.receive(1, List.of(heap, closing));
      arena.close();
      assertThatThrownBy(() -> server.send(1, List.of(heap, closing)))
          .hasMessageContaining("closed");

      pair.client.send(1, Bytes.of("abcdef"));
      assertThat(failureOf(doomed)).hasMessageContaining("arena was closed");
      TagMessage message = await(pair.serverWorker.claim(TagFilter.of(1)));
      assertThatThrownBy(() -> message.receiveInto(List.of(heap))).hasMessageContaining("6 bytes");
      List<MemorySegment> parts = List.of(heap, Bytes.of("??"));
      await(message.receiveInto(parts));
      assertThat(Bytes.text(join(parts))).isEqualTo("abcdef");
      assertThatThrownBy(() -> message.receiveInto(parts)).hasMessageContaining("already");

      pair.client.send(1, Bytes.of("too long"));
      assertThat(failureOf(server.receive(1, parts))).isInstanceOf(MessageTruncatedException.class);
      pair.awaitIdle();
    }
  }

  /** The bytes in parts of every kind, with empty ones first and in between. */
  private List<MemorySegment> cut(MemorySegment bytes, Arena ours, Arena foreign) {
    List<MemorySegment> parts = new ArrayList<>(List.of(MemorySegment.NULL));
    for (long offset = 0; offset < bytes.byteSize(); ) {
      int most = (int) bytes.byteSize() / 8 + 2;
      int size =
          (int) Math.min(bytes.byteSize() - offset, random.nextInt(4) * random.nextInt(most));
      MemorySegment part =
          switch (random.nextInt(4)) {
            case 0 -> MemorySegment.ofArray(new byte[size]);
            case 1 -> foreign.allocate(size);
            default -> ours.allocate(size);
          };
      parts.add(part.copyFrom(bytes.asSlice(offset, size)));
      offset += size;
    }
    return parts;
  }

  private static MemorySegment join(List<MemorySegment> parts) {
    int size = (int) parts.stream().mapToLong(MemorySegment::byteSize).sum();
    MemorySegment whole = MemorySegment.ofArray(new byte[size]);
    MemorySegment rest = whole;
    for (MemorySegment part : parts) {
      rest = rest.copyFrom(part).asSlice(part.byteSize());
    }
    return whole;
  }
}
