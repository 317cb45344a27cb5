package dev.ucxjava.faults;

import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static java.lang.foreign.MemorySegment.NULL;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.Buffer;
import dev.ucxjava.Delivery;
import dev.ucxjava.Endpoint;
import dev.ucxjava.PeerFailedException;
import dev.ucxjava.TagFilter;
import dev.ucxjava.TagMessage;
import dev.ucxjava.Tags;
import dev.ucxjava.Wire;
import dev.ucxjava.Worker;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.OnEveryPath;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Route;
import dev.ucxjava.testing.Waits;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Messages that are empty, huge, oddly named or left behind. */
class AwkwardMessagesTest {
  @Test
  void namesMeanTheSameUnderAnotherLocaleAndCharset() {
    var child =
        Peer.prepare(Route.TCP, Wire.MANAGED, Peer.NEVER, Peer.NEVER)
            .property("user.language", "tr")
            .property("file.encoding", "ISO-8859-1");
    try (var peer = new Peer(child);
        var server = new Server(Route.TCP)) {
      Endpoint endpoint = peer.connectTo(server);
      peer.tell("send-named");
      for (String name : TagNames.ALL.reversed()) {
        assertThat(Bytes.text(await(endpoint.receive(Tags.of(name))).segment())).isEqualTo(name);
      }
    }
  }

  @OnEveryPath
  void emptyMessagesArriveOnceAndLeaveTheNextIntact(Route route, Wire wire) {
    try (var pair = new Pair(route, wire)) {
      var bodies = new LinkedBlockingQueue<CompletableFuture<Buffer>>();
      pair.serverWorker.onMessage(
          1,
          message -> {
            bodies.add(message.receive());
            return null;
          });
      pair.client.send(1, NULL);
      pair.client.send(1, Bytes.pattern(100, 0));
      var sends =
          List.of(
              pair.client.sendMessage(1, Bytes.of("header"), NULL),
              pair.client.sendMessage(1, NULL, NULL, Delivery.RENDEZVOUS),
              pair.client.sendMessage(1, NULL, Bytes.pattern(100, 0)));

      for (int size : new int[] {0, 100}) {
        Bytes.check(await(pair.server.receive(1)).segment(), size, 0);
      }
      sends.forEach(Waits::await);
      Waits.until("all three are handled", () -> bodies.size() == 3);
      for (int size : new int[] {0, 0, 100}) {
        Bytes.check(await(bodies.remove()).segment(), size, 0);
      }
    }
  }

  @ParameterizedTest
  @CsvSource({"SHARED_MEMORY,true", "TCP,false"})
  @Timeout(value = 5, unit = TimeUnit.MINUTES)
  void aMessageOverTwoGibibytesArrivesWhole(Route route, boolean tagged) {
    long size = ((long) Rounds.of("gibibytes", 2) << 30) + 1;
    long[] marked = {0, (1L << 31) - 1, 1L << 31, size - 1};
    try (var pair = new Pair(route, Wire.MANAGED);
        Buffer source = pair.context.allocate(size)) {
      for (long offset : marked) {
        source.segment().set(JAVA_BYTE, offset, marker(offset));
      }
      var body = new CompletableFuture<Buffer>();
      if (tagged) {
        pair.server.receive(1).thenAccept(body::complete);
      } else {
        pair.serverWorker.onMessage(1, message -> message.receive().thenAccept(body::complete));
      }
      await(
          tagged
              ? pair.client.send(1, source.segment())
              : pair.client.sendMessage(1, NULL, source.segment()));

      try (Buffer received = await(body)) {
        assertThat(received.segment().byteSize()).isEqualTo(size);
        for (long offset : marked) {
          assertThat(received.segment().get(JAVA_BYTE, offset)).isEqualTo(marker(offset));
        }
      }
    }
  }

  /** Without failure detection UCX names an endpoint by its address, unless it is told not to. */
  @Test
  void aMessageAnnouncedOnAnEndpointThatIsGoneFailsItsReceive() {
    UnaryOperator<Worker.Builder> settings =
        b ->
            b.wire(Wire.PLAIN)
                .peerFailureDetection(false)
                .peerTimeout(Peer.NEVER)
                .closeTimeout(Duration.ofMillis(100));
    try (var pair = new Pair(Route.TCP.context(), settings)) {
      pair.client.send(1, Bytes.pattern(8 << 20, 0));
      TagMessage announced = await(pair.serverWorker.claim(TagFilter.ANY));
      pair.server.close();
      pair.client.abort();
      await(pair.clientWorker.connect(pair.listener.localAddress()));

      assertThat(failureOf(announced.receive())).isInstanceOf(PeerFailedException.class);
    }
  }

  private static byte marker(long offset) {
    return (byte) (offset % 101 + 1);
  }
}
