package dev.ucxjava.internal.transfer;

import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.ucxjava.Buffer;
import dev.ucxjava.Endpoint;
import dev.ucxjava.MessageTruncatedException;
import dev.ucxjava.PeerFailedException;
import dev.ucxjava.TagFilter;
import dev.ucxjava.TagMessage;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.Outcome;
import dev.ucxjava.internal.engine.BareEngine;
import dev.ucxjava.internal.memory.Block;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.Pair;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A message out of a batch is received like any other. */
class BatchTest {
  private final Pair pair = new Pair();
  private final BareEngine sender = new BareEngine();
  private final Connection connection = sender.connect(pair.listener);
  private final Endpoint receiver = pair.nextAccepted();

  @BeforeEach
  void needsAContextWithoutDevices() {
    assumeTrue(
        connection.batches() != null, "UCX moves device memory here, and so takes no batches");
  }

  @AfterEach
  void close() {
    sender.close();
    pair.close();
  }

  @Test
  void everyFormOfReceiveTakesOneThatHasWaited() {
    List.of("pooled", "scattered", "claimed", "dropped", "too long", "last").forEach(this::send);
    sender.stepUntil(() -> receiver.traffic().messagesReceived() == 6);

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

  @Test
  void anEntryThatOverrunsItsBatchEndsTheConnection() {
    var pending = receiver.receive(1);
    long[] words = {WireFormat.entryWord(1, 9), 0};
    Block batch = sender.transfers.payloads().copyOf(MemorySegment.ofArray(words), 0, 16);
    sender.transfers.sender().batch(connection, batch, 16, 0).attach(Outcome.IGNORED, 0);
    sender.stepUntil(pending::isDone);

    assertThat(failureOf(pending))
        .isInstanceOf(PeerFailedException.class)
        .hasMessageContaining("malformed batch");
  }

  private void send(String text) {
    BatchWriter.of(connection).add(1, Bytes.of(text), 0, text.length());
    connection.countSent(0, text.length());
  }
}
