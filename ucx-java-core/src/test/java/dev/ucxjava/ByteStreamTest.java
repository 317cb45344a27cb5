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
import dev.ucxjava.testing.Waits;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousCloseException;
import java.nio.channels.ByteChannel;
import java.nio.channels.Channels;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.ClosedChannelException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ByteStreamTest {
  @OnEveryPath
  void bytesKeepTheirOrderHoweverBothSidesCutThem(Route route, Wire wire) {
    int total = 12 << 20;
    try (Pair pair = new Pair(route, wire);
        Arena arena = pair.context.newArena()) {
      Random random = new Random(1);
      MemorySegment[] sources = {Bytes.fill(arena.allocate(total), 1), Bytes.pattern(total, 1)};
      List<CompletableFuture<Void>> sends = new ArrayList<>();
      for (long offset = 0; offset < total; ) {
        long size = offset == 0 ? 5 << 20 : someSize(random, total - offset);
        sends.add(pair.client.stream().send(sources[random.nextInt(2)].asSlice(offset, size)));
        offset += size;
      }

      MemorySegment copy = arena.allocate(total);
      for (long offset = 0; offset < total; ) {
        MemorySegment place = copy.asSlice(offset, someSize(random, total - offset));
        MemorySegment into = random.nextBoolean() ? place : heap((int) place.byteSize());
        long size = into.byteSize();
        if (random.nextBoolean()) {
          await(pair.server.stream().receiveAll(into));
        } else {
          size = await(pair.server.stream().receive(into));
          assertThat(size).isBetween(Math.min(1, into.byteSize()), into.byteSize());
        }
        place.copyFrom(into);
        offset += size;
      }

      Bytes.check(copy, total, 1);
      sends.forEach(send -> await(send));
      pair.awaitIdle();
    }
  }

  @ParameterizedTest
  @EnumSource
  void receivesAreServedInOrderAndACancelledOneTakesNothing(Wire wire) {
    try (Pair pair = new Pair(Route.SHARED_MEMORY, wire);
        Arena arena = pair.context.newArena()) {
      ByteStream in = pair.server.stream();
      MemorySegment first = arena.allocate(2);
      MemorySegment last = heap(5);
      CompletableFuture<Void> served = in.receiveAll(first);
      CompletableFuture<Void> starved = in.receiveAll(arena.allocate(100));
      CompletableFuture<Void> behind = in.receiveAll(last);

      await(pair.client.stream().send(List.of(Bytes.of("abc"), heap(0), Bytes.of("defg"))));
      await(served);
      until("all has arrived", () -> pair.server.traffic().bytesReceived() == 7);
      assertThat(behind).isNotDone();
      assertThat(starved.cancel(false)).isTrue();

      await(behind);
      assertThat(Bytes.text(first) + Bytes.text(last)).isEqualTo("abcdefg");
      assertThat(in.receive(last).cancel(false)).isTrue();
      pair.awaitIdle();
    }
  }

  @ParameterizedTest
  @EnumSource
  void aReceiveWhoseArenaIsClosedFailsAndLeavesTheBytes(Wire wire) {
    try (Pair pair = new Pair(Route.SHARED_MEMORY, wire)) {
      Arena arena = pair.context.newArena();
      CompletableFuture<Long> doomed = pair.server.stream().receive(arena.allocate(8));
      arena.close();
      await(pair.client.stream().send(Bytes.of("kept")));

      assertThat(failureOf(doomed)).hasMessageContaining("arena was closed");
      assertThat(nextText(pair.server)).isEqualTo("kept");
      pair.awaitIdle();
    }
  }

  @Test
  void shuttingOneDirectionDownLeavesTheOther() {
    try (Pair pair = new Pair()) {
      ByteStream client = pair.client.stream();
      client.send(Bytes.of("question"));
      await(client.shutdownOutput());
      await(client.shutdownOutput());
      assertThatThrownBy(() -> client.send(Bytes.pattern(1000, 0)))
          .hasMessageContaining("shut down");

      assertThat(failureOf(pair.server.stream().receiveAll(heap(9))))
          .isInstanceOfSatisfying(
              EndOfStreamException.class, end -> assertThat(end.remaining()).isEqualTo(8));
      assertThat(nextText(pair.server)).isEqualTo("question");
      assertThat(await(pair.server.stream().receive(heap(1)))).isEqualTo(-1);
      assertThat(await(pair.server.stream().receive(heap(1)))).isEqualTo(-1);

      pair.server.stream().send(Bytes.of("answer"));
      assertThat(nextText(pair.client)).isEqualTo("answer");
      pair.awaitIdle();
    }
  }

  @ParameterizedTest
  @EnumSource
  void bytesStayReadableAfterTheSenderHasGone(Wire wire) {
    try (Pair pair = new Pair(Route.SHARED_MEMORY, wire)) {
      await(pair.client.stream().send(Bytes.of("farewell")));
      if (wire == Wire.PLAIN) {
        until("it has arrived", () -> pair.server.traffic().bytesReceived() == 8);
        assertThatThrownBy(pair.client.stream()::shutdownOutput)
            .hasMessageContaining("needs the managed wire");
      }
      pair.client.close();
      await(pair.server.closed().exceptionally(_ -> null));

      assertThat(nextText(pair.server)).isEqualTo("farewell");
      CompletableFuture<Long> more = pair.server.stream().receive(heap(1));
      if (wire == Wire.PLAIN) {
        assertThat(failureOf(more)).isInstanceOf(PeerFailedException.class);
      } else {
        assertThat(await(more)).isEqualTo(-1);
      }
      pair.awaitIdle();
    }
  }

  @ParameterizedTest
  @EnumSource
  void anAbortIsNeverTakenForTheEndAndClosingFreesUnreadBytes(Wire wire) {
    try (Pair pair = new Pair(Route.SHARED_MEMORY, wire)) {
      await(pair.client.stream().send(Bytes.of("half")));
      until("it has arrived", () -> pair.server.traffic().bytesReceived() == 4);
      CompletableFuture<Void> whole = pair.server.stream().receiveAll(heap(8));
      pair.client.abort();

      assertThat(failureOf(whole)).isInstanceOf(PeerFailedException.class);
      assertThat(pair.serverWorker.stats().pooledBytesInUse()).isPositive();
      pair.server.close();
      pair.awaitIdle();
    }
  }

  @Test
  void anIdleReaderHoldsTheSenderBackAndASendIsAllOrNothing() {
    int size = 100_000;
    try (Pair pair =
        new Pair(worker -> worker.receiveWindow(4096).maxMessageSize(1000).sendQueueLimit(1))) {
      ByteStream out = pair.client.stream();
      CompletableFuture<Void> large = out.send(Bytes.pattern(size, 3));
      assertThat(failureOf(out.send(Bytes.pattern(size, 4))))
          .isInstanceOf(BackPressureException.class);
      CompletableFuture<Void> end = out.shutdownOutput();
      Waits.until(
          "every piece is announced", () -> pair.serverWorker.stats().heldMessages() == 101);
      assertThat(large).isNotDone();

      MemorySegment into = heap(size);
      await(pair.server.stream().receiveAll(into));
      Bytes.check(into, size, 3);
      assertThat(await(pair.server.stream().receive(into))).isEqualTo(-1);
      await(large);
      await(end);
      pair.awaitIdle();
    }
  }

  @Test
  void theChannelCarriesJavaStreamsToTheirEnd() throws IOException {
    byte[] data = new byte[3_000_001];
    new Random(2).nextBytes(data);
    try (Pair pair = new Pair()) {
      ByteChannel out = pair.client.stream().asChannel();
      CompletableFuture<Object> writer =
          onThread(
              new Thread[1],
              () -> {
                try (out) {
                  return out.write(ByteBuffer.wrap(data));
                }
              });
      try (var in = Channels.newInputStream(pair.server.stream().asChannel())) {
        assertThat(in.readAllBytes()).isEqualTo(data);
      }
      assertThat(await(writer)).isEqualTo(data.length);
      assertThatThrownBy(() -> out.write(ByteBuffer.allocate(1)))
          .isExactlyInstanceOf(ClosedChannelException.class);
      pair.awaitIdle();
    }
  }

  @Test
  void aBlockedChannelReadEndsOnInterruptCloseAndPeerFailure() throws IOException {
    try (Pair pair = new Pair()) {
      Thread[] thread = new Thread[1];
      CompletableFuture<Object> bystander = blockedRead(pair.serverWorker, pair.server, thread);
      CompletableFuture<Object> interrupted = blockedRead(pair.clientWorker, pair.client, thread);
      thread[0].interrupt();
      assertThat(failureOf(interrupted)).isInstanceOf(ClosedByInterruptException.class);
      assertThat(failureOf(bystander))
          .isExactlyInstanceOf(IOException.class)
          .hasCauseInstanceOf(PeerFailedException.class);

      Endpoint again = await(pair.clientWorker.connect(pair.listener.localAddress()));
      CompletableFuture<Object> closed = blockedRead(pair.clientWorker, again, thread);
      again.stream().asChannel().close();
      assertThat(failureOf(closed)).isExactlyInstanceOf(AsynchronousCloseException.class);
    }
  }

  private static CompletableFuture<Object> blockedRead(
      Worker worker, Endpoint endpoint, Thread[] thread) {
    CompletableFuture<Object> read =
        onThread(thread, () -> endpoint.stream().asChannel().read(ByteBuffer.allocateDirect(8)));
    until("the read waits", () -> worker.dump().contains("receive of the stream"));
    return read;
  }

  private static CompletableFuture<Object> onThread(Thread[] thread, Callable<Object> task) {
    CompletableFuture<Object> result = new CompletableFuture<>();
    Runnable run =
        () -> {
          try {
            result.complete(task.call());
          } catch (Exception e) {
            result.completeExceptionally(e);
          }
        };
    thread[0] = Thread.ofPlatform().daemon().start(run);
    return result;
  }

  private static String nextText(Endpoint endpoint) {
    MemorySegment into = heap(100);
    return Bytes.text(into.asSlice(0, await(endpoint.stream().receive(into))));
  }

  /** From nothing to a mebibyte, with every magnitude as likely as any other. */
  private static long someSize(Random random, long most) {
    return Math.min(most, random.nextInt(1 << random.nextInt(21)));
  }

  private static MemorySegment heap(int size) {
    return MemorySegment.ofArray(new byte[size]);
  }
}
