package dev.ucxjava.faults;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.Buffer;
import dev.ucxjava.Endpoint;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.Waits;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;

/** Takes and checks what a peer was told to stream, until a receive fails. */
final class Sink {
  /** Ends with the failure that ended the stream. */
  final CompletableFuture<Void> ended;

  private final AtomicLong received = new AtomicLong();

  Sink(Endpoint from, int size) {
    ended =
        CompletableFuture.runAsync(() -> drain(from, size), Thread.ofPlatform().daemon()::start);
  }

  void awaitMore(int messages) {
    long goal = received.get() + messages;
    Waits.until("more messages arrive", () -> received.get() >= goal || ended.isDone());
    if (ended.isDone()) {
      throw new AssertionError("the stream has ended", ended.exceptionNow());
    }
  }

  private void drain(Endpoint from, int size) {
    MemorySegment expected = Bytes.pattern(size, 0);
    while (true) {
      try (Buffer message = from.receive(Peer.DATA).join()) {
        expected.set(JAVA_LONG_UNALIGNED, 0, received.get());
        assertThat(message.segment().mismatch(expected)).as("first wrong byte").isEqualTo(-1);
      }
      received.incrementAndGet();
    }
  }
}
