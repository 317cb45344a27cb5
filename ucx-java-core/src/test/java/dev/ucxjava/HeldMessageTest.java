package dev.ucxjava;

import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Waits;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A message that arrived before its receive was posted. */
class HeldMessageTest {
  private final Pair pair = new Pair();
  private final Endpoint receiver = pair.server;

  @AfterEach
  void close() {

    pair.close();
  }

  @Test
  void everyFormOfReceiveTakesOneThatHasWaited() {
    List.of("pooled", "scattered", "claimed", "dropped", "too long", "last")
        .forEach(text -> pair.client.send(1, Bytes.of(text)));
    Waits.until("all have arrived", () -> receiver.traffic().messagesReceived() == 6);

    assertThat(receiver.probe(TagFilter.ANY).orElseThrow().size()).isEqualTo(6);
    try (Buffer pooled = await(receiver.receive(1));
        Arena arena = pair.context.newArena()) {
      assertThat(Bytes.text(pooled.segment())).isEqualTo("pooled");
      List<MemorySegment> parts = List.of(arena.allocate(4), arena.allocate(5));
      await(receiver.scatterGather().receive(1, parts));
      assertThat(parts).map(Bytes::text).containsExactly("scat", "tered");
      try (TagMessage claimed = await(receiver.claim(TagFilter.ANY))) {
        assertThat(Bytes.text(await(claimed.receive(arena)))).isEqualTo("claimed");
      }
      await(receiver.claim(TagFilter.of(1))).close();
      assertThat(failureOf(receiver.receive(1, arena.allocate(7))))
          .isInstanceOf(MessageTruncatedException.class);
      MemorySegment onHeap = Bytes.of("....");
      await(pair.serverWorker.receive(1, onHeap));
      assertThat(Bytes.text(onHeap)).isEqualTo("last");
    }
    assertThat(pair.serverWorker.stats().heldMessages()).isZero();
  }
}
