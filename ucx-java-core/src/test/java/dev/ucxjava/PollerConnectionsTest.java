package dev.ucxjava;

import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static dev.ucxjava.testing.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.OnEveryPath;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Prerequisites;
import dev.ucxjava.testing.Route;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** One poller listens, another accepts or dials, and a worker is the peer. */
class PollerConnectionsTest implements PollHandler {
  private final List<ConnectionRequest> requests = new ArrayList<>();
  private final List<Link> opened = new ArrayList<>();
  private final List<UcxException> failures = new ArrayList<>();
  private Context context;
  private Poller listening;
  private Poller other;
  private Worker worker;
  private Listener listener;

  private void start(Route route, Wire wire) {
    context = route.context();
    listening = context.workerBuilder().wire(wire).buildPoller();
    other = context.workerBuilder().wire(wire).buildPoller();
    worker = context.workerBuilder().wire(wire).build();
    listener = listening.listen(Pair.ANY_PORT, requests::add);
  }

  @AfterEach
  void close() {
    other.close();
    context.close();
  }

  @OnEveryPath
  void anotherPollerAcceptsTheClient(Route route, Wire wire) {
    start(route, wire);
    CompletableFuture<Endpoint> connecting = knock();
    Link link = other.accept(requests.getFirst());
    pollUntil(() -> connecting.isDone() && !opened.isEmpty());
    assertThat(opened).containsExactly(link);
    assertThat(link.listener()).contains(listener);
    assertThat(link.remoteAddress()).contains(requests.getFirst().remoteAddress());
    assertThat(listening.stats().endpoints()).isZero();
    assertThatThrownBy(() -> listening.accept(requests.getFirst()))
        .isInstanceOf(ConnectFailedException.class)
        .hasMessageContaining("answered");

    listener.close();
    CompletableFuture<Buffer> received = await(connecting).receive(1);
    assertThat(link.send(1, Bytes.of("moved"), 0, 5, 0)).isTrue();
    pollUntil(received::isDone);
    try (Buffer message = await(received)) {
      assertThat(Bytes.text(message.segment())).isEqualTo("moved");
    }
  }

  @Test
  void aRequestIsRejectedByAnyThreadOrByItsListenersClose() {
    start(Route.SHARED_MEMORY, Wire.MANAGED);
    CompletableFuture<Endpoint> first = knock();
    await(CompletableFuture.runAsync(requests.removeFirst()::reject));
    assertThat(failureOf(first)).isInstanceOf(ConnectFailedException.class);
    // As its event loop would. Before 1.22, UCX holds the closed socket's late events until then.
    listening.progress();

    CompletableFuture<Endpoint> second = knock();
    listener.close();
    assertThat(failureOf(second)).isInstanceOf(ConnectFailedException.class);
    assertThatThrownBy(() -> other.accept(requests.getFirst()))
        .hasMessageContaining("its listener closed");
  }

  @Test
  void aPollerOfAnotherContextOrWireIsRefused() {
    start(Route.SHARED_MEMORY, Wire.MANAGED);
    knock();
    try (Context foreign = Context.create();
        Poller plain = context.workerBuilder().wire(Wire.PLAIN).buildPoller()) {
      assertThatThrownBy(() -> foreign.newPoller().accept(requests.getFirst()))
          .hasMessageContaining("another context");
      assertThatThrownBy(() -> plain.accept(requests.getFirst())).hasMessageContaining("wire");
    }
  }

  @Test
  void aConnectHasItsOwnTimeout() throws IOException {
    start(Route.SHARED_MEMORY, Wire.MANAGED);
    try (ServerSocket silent = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      other.connect(
          (InetSocketAddress) silent.getLocalSocketAddress(), null, Duration.ofMillis(70));
      pollUntil(() -> !failures.isEmpty());
    }
    assertThat(failures.getFirst()).hasMessageContaining("within 70 ms");
  }

  @Test
  void aConnectComesFromTheAddressAskedFor() {
    start(Route.SHARED_MEMORY, Wire.MANAGED);
    InetSocketAddress from;
    try (Listener placeHolder = other.listen(Pair.ANY_PORT)) {
      from = placeHolder.localAddress();
    }
    other.connect(listener.localAddress(), from, Duration.ofSeconds(30));
    pollUntil(() -> !requests.isEmpty());
    assertThat(requests.getFirst().remoteAddress()).isEqualTo(from);
  }

  @Test
  void progressLearnsOfALostPeerAndLeavesTheEventToThePoll() {
    start(Route.SHARED_MEMORY, Wire.MANAGED);
    CompletableFuture<Endpoint> connecting = knock();
    Link link = other.accept(requests.getFirst());
    assertThat(link.isOpen()).isFalse();
    pollUntil(() -> connecting.isDone() && link.isOpen());
    await(connecting).abort();
    until("the loss is known", () -> !other.progress() && !link.isOpen());
    assertThat(failures).isEmpty();
    pollUntil(() -> !failures.isEmpty());
    assertThat(failures.getFirst()).isInstanceOf(PeerFailedException.class);
  }

  /** UCX frees an endpoint under a flush that it has set aside for its next step, and crashes. */
  @Test
  void aConnectIsAbortedAfterEachStepOfItsWireUp() {
    start(Route.SHARED_MEMORY, Wire.MANAGED);
    Prerequisites.ucxThatSurvivesChurn();
    InetSocketAddress address = listening.listen(Pair.ANY_PORT).localAddress();
    for (int round = 0; round < 40; round++) {
      Link link = other.connect(address);
      for (int step = 0; step < round % 10 && !link.isOpen(); step++) {
        until(
            "UCX has work",
            () -> {
              listening.progress();
              return other.progress();
            });
      }
      link.abort();
      pollUntil(() -> other.stats().requestsInFlight() == 0);
    }
    Link last = other.connect(address);
    pollUntil(() -> opened.contains(last));
    assertThat(other.stats().endpoints()).isOne();
  }

  private CompletableFuture<Endpoint> knock() {
    CompletableFuture<Endpoint> connecting = worker.connect(listener.localAddress());
    pollUntil(() -> !requests.isEmpty());
    return connecting;
  }

  private void pollUntil(BooleanSupplier condition) {
    until(
        "the polls bring the event",
        () -> {
          listening.poll(this);
          other.poll(this);
          return condition.getAsBoolean();
        });
  }

  @Override
  public void onConnected(Link link) {
    opened.add(link);
  }

  @Override
  public void onFailed(Link link, long token, UcxException failure) {
    throw failure;
  }

  @Override
  public void onClosed(Link link, UcxException failure) {
    failures.add(failure);
  }
}
