package dev.ucxjava.faults;

import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.Buffer;
import dev.ucxjava.MessageTooLargeException;
import dev.ucxjava.Wire;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.OnEveryPath;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Route;
import dev.ucxjava.testing.Waits;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Senders that outrun their receivers, with the default limits. */
class FloodTest {
  private static final long MOST_GROWTH = 256 << 20;

  @ParameterizedTest
  @CsvSource({
    "SHARED_MEMORY,tag,8",
    "SHARED_MEMORY,message,1000",
    "TCP,tag,2000",
    "TCP,message,100000"
  })
  void theSenderIsToldAndNeitherProcessGrowsMuch(Route route, String kind, int size) {
    try (var sender = new Peer(route);
        var receiver = new Peer(route)) {
      sender.tell("connect 127.0.0.1 " + receiver.ask("listen 127.0.0.1"));
      long senderBefore = Processes.residentBytes(sender.process.pid());
      long receiverBefore = Processes.residentBytes(receiver.process.pid());

      assertThat(sender.ask("flood " + kind + " " + size))
          .contains("BackPressureException", "sendQueueLimit");

      String sent = sender.ask("sent");
      Waits.until("all that had credit has arrived", () -> receiver.ask("arrived").equals(sent));
      assertThat(Processes.residentBytes(sender.process.pid()) - senderBefore)
          .isLessThan(MOST_GROWTH);
      assertThat(Processes.residentBytes(receiver.process.pid()) - receiverBefore)
          .isLessThan(MOST_GROWTH);
    }
  }

  @ParameterizedTest
  @EnumSource
  void sendsPastTheWindowArriveInOrder(Route route) {
    try (var pair = new Pair(route.context(), builder -> builder.receiveWindow(20_000))) {
      var sends =
          IntStream.range(0, 100)
              .mapToObj(i -> pair.client.send(1, Bytes.pattern(500, i)))
              .toList();
      assertThat(sends.getLast()).isNotDone();
      assertThat(pair.clientWorker.dump()).contains("waiting for the peer to take it");

      for (int i = 0; i < sends.size(); i++) {
        try (Buffer message = await(pair.server.receive(1))) {
          Bytes.check(message.segment(), 500, i);
        }
      }
      sends.forEach(Waits::await);
    }
  }

  @OnEveryPath
  void aMessageOverTheLimitIsRefusedBeforeAnyAllocation(Route route, Wire wire) {
    try (var pair = new Pair(route.context(), builder -> builder.wire(wire).maxMessageSize(1000))) {
      var asked = new CopyOnWriteArrayList<Long>();
      SegmentAllocator allocator =
          (size, _) -> {
            asked.add(size);
            return MemorySegment.ofArray(new byte[(int) size]);
          };
      var first = pair.server.receive(1, allocator);
      var oversized = pair.client.send(1, Bytes.pattern(4 << 20, 0));

      assertThat(failureOf(wire == Wire.MANAGED ? oversized : first))
          .isInstanceOf(MessageTooLargeException.class)
          .hasMessageContaining("1000");

      var next = wire == Wire.MANAGED ? first : pair.server.receive(1, allocator);
      pair.client.send(1, Bytes.pattern(1000, 1));
      Bytes.check(await(next), 1000, 1);
      assertThat(asked).containsExactly(1000L);
    }
  }
}
