package dev.ucxjava.protocol;

import static dev.ucxjava.protocol.LibrarySide.pattern;
import static dev.ucxjava.protocol.RawSocket.NOTHING;
import static dev.ucxjava.protocol.RawSocket.join;
import static dev.ucxjava.protocol.RawSocket.words;
import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.ConnectFailedException;
import dev.ucxjava.Endpoint;
import dev.ucxjava.Slowdown;
import dev.ucxjava.Transport;
import dev.ucxjava.internal.log.Log;
import dev.ucxjava.internal.os.NativeMemory;
import dev.ucxjava.internal.os.SharedSegment;
import dev.ucxjava.protocol.Opening.Identity;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.ChildProcess;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Waits;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Neighbours whose lane cannot serve use the socket, unless one of them requires UCX. */
class FallbackTest {
  /** The log has each slow-down once for a process, so this needs one of its own. */
  static final class TwoPeersWithAnotherUcx {
    public static void main(String[] arguments) throws InterruptedException {
      try (var host = new LibrarySide()) {
        for (int i = 0; i < 2; i++) {
          try (var socket = RawSocket.dial(host.address)) {
            Opening.asClient(socket, NOTHING, withAnotherUcx(host));
            checkTheSocketCarriesData(host, socket);
          }
        }
        assertThat(problemsOf(host)).singleElement().asString().contains("it runs UCX 1.99");
      }
      Log.flush();
    }
  }

  @Test
  void anotherUcxVersionIsASlowdownThatIsLoggedOnce() {
    try (var child = ChildProcess.java(TwoPeersWithAnotherUcx.class).start()) {
      child.awaitSuccess();
      assertThat(child.stderr())
          .containsOnlyOnce("uses its socket, as it runs UCX 1.99 and this side 1.");
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void whicheverSideRequiresUcxTheConnectFailsWithTheCause(boolean thisSide) {
    try (var host = new LibrarySide();
        var door = new RawSocket.Door()) {
      Identity other = withAnotherUcx(host);
      var connecting = host.builder().requireUcx(thisSide).build().connect(door.address());
      try (var server = door.accept()) {
        Identity own =
            new Identity(
                1, other.neighbourhood(), other.ucxMinor(), other.lanes(), thisSide ? 0 : 1);
        assertThat(Opening.asServer(server, NOTHING, own).flags()).isEqualTo(thisSide ? 1 : 0);
        assertThat(server.readToEnd()).isEmpty();
      }
      assertThat(failureOf(connecting))
          .isInstanceOf(ConnectFailedException.class)
          .hasMessageContaining("requireUcx, and it runs UCX 1.99");
    }
  }

  @Test
  void aServerThatRequiresUcxAcceptsNoClientWithoutIt() {
    try (var host = new LibrarySide(builder -> builder.requireUcx(true));
        var client = RawSocket.dial(host.address)) {
      assertThat(Opening.asClient(client, NOTHING, Identity.WITHOUT_UCX).flags()).isOne();
      assertThat(client.readToEnd()).isEmpty();
    }
  }

  @Test
  void aPeerWithoutUcxIsNoFallBack() {
    try (var host = new LibrarySide();
        var socket = RawSocket.dial(host.address)) {
      Opening.asClient(socket, NOTHING, Identity.WITHOUT_UCX);
      checkTheSocketCarriesData(host, socket);
      assertThat(problemsOf(host)).isEmpty();
    }
  }

  @Test
  void aPeerMayFallBackInPlaceOfItsTicket() {
    try (var host = new LibrarySide();
        var socket = beginTrial(host)) {
      socket.write(Opening.record(Opening.FALL_BACK, "no\nroom".getBytes(UTF_8)));
      Opening.readRecord(socket, Opening.FALL_BACK);
      checkTheSocketCarriesData(host, socket);
      assertThat(problemsOf(host)).singleElement().asString().contains("at the peer, no room");
    }
  }

  @Test
  void aTrialThatGetsNoAnswerEndsAfterHalfOfTheConnectTimeout() {
    try (var host = new LibrarySide(builder -> builder.connectTimeout(Duration.ofSeconds(4)));
        var socket = beginTrial(host)) {
      assertThat(new String(Opening.readRecord(socket, Opening.FALL_BACK), UTF_8))
          .contains("half of the connectTimeout");
      socket.write(Opening.record(Opening.FALL_BACK));
      checkTheSocketCarriesData(host, socket);
    }
  }

  @Test
  void aPeerThatHasLeftATrialIsNotToldOfItsTimeout() throws InterruptedException {
    Duration timeout = Duration.ofSeconds(2);
    try (var host = new LibrarySide();
        var poller = host.builder().connectTimeout(timeout).buildPoller()) {
      var address = poller.listen(Pair.ANY_PORT).localAddress();
      Identity neighbour = host.neighbour();
      var trial =
          CompletableFuture.supplyAsync(
              () -> beginTrial(address, neighbour), Thread::startVirtualThread);
      Waits.until("the trial has begun", () -> !poller.progress() && trial.isDone());
      Thread.sleep(100);
      poller.progress();

      await(trial).close();
      Thread.sleep(timeout.dividedBy(2));
      poller.progress();

      Waits.until("it is forgotten", () -> !poller.progress() && poller.stats().endpoints() == 0);
    }
  }

  /**
   * UCX would abort on the address. A region is a segment like this one, and a peer can fill it.
   */
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aClientThatPosesAsANeighbourCannotGiveUcxAnAddress(boolean inASegment) {
    SharedSegment region = SharedSegment.create(16 << 10);
    byte[] forged = join(words(5), new byte[] {100, 0, 0, 0}, pattern(100, 1));
    NativeMemory.view(region.address(), forged.length, Arena.global())
        .copyFrom(MemorySegment.ofArray(forged));
    try (var host = new LibrarySide();
        var socket = beginTrial(host)) {
      byte[] rest = join(words(inASegment ? region.id() : -1), pattern(100, 1));
      socket.write(Opening.record(Opening.TICKET, words(5, 0, 0, 1), rest));
      assertThat(new String(Opening.readRecord(socket, Opening.FALL_BACK), UTF_8))
          .contains("its ticket names no shared memory");
      socket.write(Opening.record(Opening.FALL_BACK));
      checkTheSocketCarriesData(host, socket);
    } finally {
      region.detach();
    }
  }

  private static RawSocket beginTrial(LibrarySide host) {
    return beginTrial(host.address, host.neighbour());
  }

  private static RawSocket beginTrial(InetSocketAddress address, Identity neighbour) {
    RawSocket socket = RawSocket.dial(address);
    Opening.asClient(socket, NOTHING, neighbour);
    assertThat(Opening.readRecord(socket, Opening.TICKET)).hasSize(4 * Long.BYTES + Integer.BYTES);
    return socket;
  }

  private static Identity withAnotherUcx(LibrarySide host) {
    Identity neighbour = host.neighbour();
    return new Identity(1, neighbour.neighbourhood(), 99, neighbour.lanes(), 0);
  }

  private static void checkTheSocketCarriesData(LibrarySide host, RawSocket socket) {
    var peer = new SocketPeer(socket);
    Endpoint endpoint = host.nextAccepted();
    assertThat(endpoint.transports()).extracting(Transport::name).containsExactly("socket");
    peer.send(WireFrame.tagged(1, pattern(100, 1)));
    Bytes.checkAndClose(await(endpoint.receive(1)), 100, 1);
    peer.closeInOrder();
  }

  private static List<String> problemsOf(LibrarySide host) {
    return host.context.slowdowns().stream()
        .filter(slowdown -> slowdown.kind() == Slowdown.Kind.FALLBACK_TO_SOCKET)
        .map(Slowdown::problem)
        .toList();
  }
}
