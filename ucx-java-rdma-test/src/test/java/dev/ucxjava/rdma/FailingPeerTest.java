package dev.ucxjava.rdma;

import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static java.lang.foreign.MemorySegment.NULL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.Buffer;
import dev.ucxjava.Context;
import dev.ucxjava.Endpoint;
import dev.ucxjava.PeerFailedException;
import dev.ucxjava.Worker;
import dev.ucxjava.WorkerAddress;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.ChildProcess;
import dev.ucxjava.testing.ChildProcess.Signal;
import dev.ucxjava.testing.Waits;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A second process that is killed or frozen. */
class FailingPeerTest {
  private static final int UNTAKEN = 2;
  private static final int LARGE = 2 << 20;

  /** Far above any pause of an emulated JVM, and within what a test waits for a future. */
  private static final Duration PEER_TIMEOUT = Duration.ofSeconds(15);

  private final ChildProcess peer = Rig.java(EchoingPeer.class).start();
  private final Context context = Rig.context().build();
  private InetSocketAddress socket;
  private WorkerAddress address;

  @BeforeEach
  void awaitThePeer() {
    String[] words = peer.awaitLine("ready ", Rig.PATIENCE).split(" ");
    socket = new InetSocketAddress(Rig.ANY_PORT.getAddress(), Integer.parseInt(words[1]));
    address = WorkerAddress.fromBytes(Base64.getDecoder().decode(words[2]));
  }

  @AfterEach
  void close() {
    peer.close();
    context.close();
  }

  @Test
  void aKilledPeerFailsWhatIsPending() {
    Worker patient = Rig.worker(context).build();
    var byListener = pendingOn(echoing(patient.connect(socket)));
    var byAddress = pendingOn(echoing(patient.connect(address)));

    peer.signal(Signal.KILL);
    for (var pending : List.of(byListener, byAddress)) {
      pending.forEach(each -> assertThat(failureOf(each)).isInstanceOf(PeerFailedException.class));
    }
    Waits.until("UCX lets go", () -> patient.stats().requestsInFlight() == 0);
  }

  @Test
  void aFrozenPeerIsGivenUpAndServesAgainOnceThawed() {
    // The peer's first transfer is its slowest, and is kept apart from the short timeout.
    Endpoint patient = echoing(Rig.worker(context).build().connect(socket));
    Worker worker = Rig.worker(context).peerTimeout(PEER_TIMEOUT).build();
    var pending = pendingOn(echoing(worker.connect(socket)));

    peer.signal(Signal.STOP);
    assertThat(pending)
        .allSatisfy(
            each ->
                assertThat(failureOf(each))
                    .isInstanceOf(PeerFailedException.class)
                    .hasMessageContaining("heard nothing"));

    peer.signal(Signal.CONT);
    echo(patient);
    echoing(worker.connect(socket));
  }

  private static List<CompletableFuture<?>> pendingOn(Endpoint endpoint) {
    List<CompletableFuture<?>> pending =
        List.of(
            endpoint.send(UNTAKEN, Bytes.pattern(LARGE, 0)),
            endpoint.request(UNTAKEN, NULL, Bytes.pattern(LARGE, 0)),
            endpoint.receive(UNTAKEN));
    echo(endpoint);
    assertThat(pending).noneMatch(CompletableFuture::isDone);
    return pending;
  }

  private static Endpoint echoing(CompletableFuture<Endpoint> connecting) {
    Endpoint endpoint = await(connecting);
    echo(endpoint);
    return endpoint;
  }

  private static void echo(Endpoint endpoint) {
    long packets = Rig.packetsSent();
    try (Buffer reply = await(endpoint.request(EchoingPeer.ECHO, NULL, Bytes.pattern(LARGE, 1)))) {
      Bytes.check(reply.segment(), LARGE, 1);
    }
    Rig.assertOnVerbs(endpoint);
    Rig.assertCarried(2L * LARGE, packets);
  }
}
