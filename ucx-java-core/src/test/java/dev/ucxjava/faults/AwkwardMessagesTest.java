package dev.ucxjava.faults;

import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static java.lang.foreign.MemorySegment.NULL;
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
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

/** Messages that are empty, oddly named or left behind. */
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
        Bytes.checkAndClose(await(pair.server.receive(1)), size, 0);
      }
      sends.forEach(Waits::await);
      Waits.until("all three are handled", () -> bodies.size() == 3);
      for (int size : new int[] {0, 0, 100}) {
        Bytes.checkAndClose(await(bodies.remove()), size, 0);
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
}
