package dev.ucxjava;

import static dev.ucxjava.EchoingPeer.ECHO;
import static dev.ucxjava.EchoingPeer.FRAMES;
import static dev.ucxjava.EchoingPeer.IGNORE;
import static dev.ucxjava.EchoingPeer.LARGE;
import static dev.ucxjava.EchoingPeer.OFFER;
import static dev.ucxjava.EchoingPeer.REJECT;
import static dev.ucxjava.EchoingPeer.RELENT;
import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static dev.ucxjava.testing.Waits.until;
import static java.lang.foreign.MemorySegment.NULL;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.PublisherTest.Collector;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.ChildProcess;
import dev.ucxjava.testing.ChildProcess.Signal;
import dev.ucxjava.testing.OnEveryPath;
import dev.ucxjava.testing.Route;
import dev.ucxjava.testing.Waits;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Each family of operations against another process, which in the end dies under all of them. */
class BetweenProcessesTest {
  private boolean managed;
  private Worker worker;
  private Endpoint peer;
  private Arena arena;

  /** One test for each path, as starting the child takes longer than all of these together. */
  @OnEveryPath
  void everyFamilyWorksAndFailsWithThePeer(Route route, Wire wire) {
    try (ChildProcess child =
            ChildProcess.java(EchoingPeer.class, route.name(), wire.name()).start();
        Context context = route.context();
        Arena memory = context.newArena()) {
      managed = wire == Wire.MANAGED;
      arena = memory;
      worker = EchoingPeer.newWorker(context, wire);
      int port = Integer.parseInt(child.awaitLine("port ").substring("port ".length()));
      peer = await(worker.connect(new InetSocketAddress("127.0.0.1", port)));
      assertThat(peer.transports().getFirst().name().equals("tcp")).isEqualTo(route == Route.TCP);

      probeAndClaim();
      synchronousSendWaitsForItsMatch();
      deliveriesAreForcedAndMayBeEmpty();
      emptyMessagesAndPartsKeepBothSidesInStep();
      framesAndStreamAreEchoed();
      if (managed) {
        confirmationRejectionAndPublisher();
      }
      everythingUnderWayFailsWhenKilled(child);

      worker.close();
      assertThat(worker.stats().pooledBytesInUse()).isZero();
      assertThat(worker.stats().requestsInFlight()).isZero();
    }
  }

  private void probeAndClaim() {
    TagFilter echoes = TagFilter.of(ECHO);
    assertThat(peer.probe(echoes)).isEmpty();
    for (int size : new int[] {10, 3 << 20}) {
      await(peer.send(ECHO, Bytes.pattern(size, 1)));
      until("the echo has come", () -> peer.probe(echoes).isPresent());
      assertThat(peer.probe(echoes).orElseThrow().size()).isEqualTo(size);
      TagMessage message = await(peer.claim(echoes));
      assertThat(peer.probe(echoes)).isEmpty();
      Bytes.check(await(message.receive(arena)), size, 1);
    }
  }

  private void synchronousSendWaitsForItsMatch() {
    CompletableFuture<Void> sent = peer.sendSync(IGNORE, Bytes.of("wait"));
    assertEchoFollows();
    assertThat(sent).isNotDone();
    peer.sendMessage(RELENT, NULL, NULL);
    await(sent);
  }

  private void deliveriesAreForcedAndMayBeEmpty() {
    assertThat(echoOf(Delivery.EAGER, 3 << 20)).isEqualTo("eager");
    assertThat(echoOf(Delivery.RENDEZVOUS, 8)).isEqualTo("rendezvous");
    // How an empty body travels is up to UCX.
    for (Delivery delivery : List.of(Delivery.AUTOMATIC, Delivery.RENDEZVOUS)) {
      echoOf(delivery, 0);
      echoOf(delivery, 100);
    }
  }

  private void emptyMessagesAndPartsKeepBothSidesInStep() {
    await(peer.send(ECHO, NULL));
    await(peer.scatterGather().send(ECHO, List.of(NULL, arena.allocate(0))));
    assertThat(await(peer.receive(ECHO, NULL)).size()).isZero();
    assertThat(await(peer.scatterGather().receive(ECHO, List.of())).size()).isZero();
    assertEchoFollows();

    int size = 3 << 20;
    MemorySegment data = Bytes.fill(arena.allocate(size), 2);
    MemorySegment into = arena.allocate(size);
    await(peer.scatterGather().send(ECHO, List.of(data.asSlice(0, 7), NULL, data.asSlice(7))));
    await(peer.scatterGather().receive(ECHO, List.of(into.asSlice(0, 9), NULL, into.asSlice(9))));
    Bytes.check(into, size, 2);
  }

  private void framesAndStreamAreEchoed() {
    int[] sizes = {0, 5, 0, 3 << 20, 9000};
    await(peer.frames().send(FRAMES, FramesTest.list(3, sizes)));
    FramesTest.check(await(peer.frames().receive(FRAMES)), 3, sizes);

    int size = 5 << 20;
    MemorySegment into = arena.allocate(size);
    CompletableFuture<Void> echoed = peer.stream().receiveAll(into);
    await(peer.stream().send(NULL));
    await(peer.stream().send(Bytes.fill(arena.allocate(size), 4)));
    await(echoed);
    Bytes.check(into, size, 4);
  }

  private void confirmationRejectionAndPublisher() {
    assertThat(failureOf(peer.sendMessage(REJECT, NULL, arena.allocate(LARGE), Delivery.CONFIRMED)))
        .isInstanceOf(MessageRejectedException.class)
        .hasMessageContaining("not today");

    Collector<Long> sizes = new Collector<>(worker.publisher(ECHO, m -> completedFuture(m.size())));
    for (int size = 0; size < 3; size++) {
      await(peer.sendMessage(ECHO, NULL, Bytes.pattern(size, 0), Delivery.CONFIRMED));
    }
    assertThat(sizes.take(2)).containsExactly(0L, 1L);
    assertThat(sizes.take(1)).containsExactly(0L, 1L, 2L);
    sizes.subscription.cancel();

    Endpoint second = await(worker.connect(peer.remoteAddress().orElseThrow()));
    second.stream().shutdownOutput();
    assertThat(await(second.stream().receive(arena.allocate(1)))).isEqualTo(-1);
    second.close();
  }

  private void everythingUnderWayFailsWhenKilled(ChildProcess child) {
    CompletableFuture<ActiveMessage> offered = new CompletableFuture<>();
    CompletableFuture<Buffer> body = new CompletableFuture<>();
    MessageHandler holder =
        message -> {
          offered.complete(message);
          return body;
        };
    Collector<Object> published = null;
    if (managed) {
      published = new Collector<>(worker.<Object>publisher(OFFER, holder::onMessage));
      published.subscription.request(1);
    } else {
      worker.onMessage(OFFER, holder);
    }
    Map<String, CompletableFuture<?>> doomed = new LinkedHashMap<>();
    MemorySegment large = arena.allocate(LARGE);
    doomed.put("stream receive", peer.stream().receiveAll(arena.allocate(8)));
    peer.sendMessage(OFFER, NULL, NULL);
    IncomingFrames frames = await(peer.frames().claim(FRAMES));
    TagMessage claimed = await(peer.claim(TagFilter.of(OFFER)));
    ActiveMessage message = await(offered);
    assertEchoFollows();

    child.signal(Signal.STOP);
    Map<String, CompletableFuture<?>> bodies = new LinkedHashMap<>();
    bodies.put(
        "rendezvous receive",
        message.receive().thenAccept(Buffer::close).whenComplete((_, _) -> body.complete(null)));
    bodies.put("claimed receive", claimed.receive().thenAccept(Buffer::close));
    bodies.put("frames receive", frames.receive().thenAccept(FrameList::close));
    bodies.put("scatter", peer.scatterGather().receive(OFFER, List.of(Bytes.of("x"), large)));
    if (managed && peer.transports().getFirst().name().equals("sysv")) {
      // A neighbour's pooled memory is read without its help.
      bodies.values().forEach(Waits::await);
    } else {
      doomed.putAll(bodies);
    }
    doomed.put("claim", peer.claim(TagFilter.of(ECHO)));
    doomed.put("next frames", peer.frames().receive(FRAMES));
    doomed.put("sendSync", peer.sendSync(IGNORE, Bytes.of("never")));
    doomed.put("rendezvous", peer.sendMessage(IGNORE, NULL, large, Delivery.RENDEZVOUS));
    doomed.put("gather", peer.scatterGather().send(IGNORE, List.of(Bytes.of("x"), large)));
    doomed.put("frames send", peer.frames().send(IGNORE, List.of(Bytes.of("x"), large)));
    doomed.put("stream send", peer.stream().send(List.of(large, large, large, large)));
    doomed.put("eager", peer.sendMessage(IGNORE, NULL, large, Delivery.EAGER));
    if (managed) {
      doomed.put("confirmed", peer.sendMessage(IGNORE, NULL, NULL, Delivery.CONFIRMED));
    }
    doomed.forEach((name, future) -> assertThat(future).as(name).isNotDone());
    child.signal(Signal.KILL);

    doomed.forEach(
        (name, future) ->
            assertThat(failureOf(future)).as(name).isInstanceOf(PeerFailedException.class));
    MemorySegment rest = arena.allocate(8);
    assertThat(Bytes.text(rest.asSlice(0, await(peer.stream().receive(rest))))).isEqualTo("half");
    assertThat(failureOf(peer.stream().receive(rest))).isInstanceOf(PeerFailedException.class);
    if (published != null) {
      worker.close();
      await(published.ended);
    }
  }

  /** Sends an active message, checks its echo, and returns how the peer says it came. */
  private String echoOf(Delivery delivery, int size) {
    CompletableFuture<String> way = new CompletableFuture<>();
    MemorySegment echo = arena.allocate(size);
    try (var _ =
        worker.onMessage(
            ECHO,
            m ->
                m.receiveInto(echo)
                    .thenRun(() -> way.complete(m.size() + Bytes.text(m.header()))))) {
      await(peer.sendMessage(ECHO, Bytes.of("header"), Bytes.pattern(size, 5), delivery));
      assertThat(await(way)).matches(size + "[a-z]+");
    }
    Bytes.check(echo, size, 5);
    return await(way).replaceAll("\\d", "");
  }

  private void assertEchoFollows() {
    await(peer.send(ECHO, Bytes.of("follower")));
    assertThat(Bytes.text(await(peer.receive(ECHO, arena)))).isEqualTo("follower");
  }
}
