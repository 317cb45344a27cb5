package dev.ucxjava.rdma;

import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.ConnectFailedException;
import dev.ucxjava.Context;
import dev.ucxjava.Endpoint;
import dev.ucxjava.Listener;
import dev.ucxjava.UcxException;
import dev.ucxjava.Wire;
import dev.ucxjava.Worker;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.ChildProcess;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A listener closes while clients arrive. On the plain wire it has an RDMA and a TCP side. */
class ClosingListenerTest {
  private static final int ROUNDS = 10;
  private static final int CLIENTS = 8;

  @ParameterizedTest
  @EnumSource
  void everyClientIsAnsweredAndThePortIsFreeAtOnce(Wire wire) {
    try (ChildProcess child = Rig.java(ClosingListenerTest.class, wire.name()).start()) {
      assertThat(child.awaitSuccess(Rig.PATIENCE)).contains("survived");
    }
  }

  /** In a process of its own, as a fault here is a crash or a hang in native code. */
  static void main(String[] arguments) throws IOException {
    Wire wire = Wire.valueOf(arguments[0]);
    try (Context context =
            Context.builder().option("TLS", "^sm").option("TCP_MAX_BW", "1MBps").build();
        Context withoutManager = Meeting.TCP_LISTENER.context().build()) {
      Worker server = Rig.worker(context).wire(wire).build();
      Worker byRdma = Rig.worker(context).wire(wire).build();
      Worker byTcp = Rig.worker(withoutManager).wire(wire).build();
      InetSocketAddress address = cutOffASilentClient(server, byTcp);

      rejectAClientThatWaitsForAnAnswer(server, byRdma, address);
      for (int round = 0; round < ROUNDS; round++) {
        closeAmidArrivals(server, List.of(byRdma, byTcp), address);
      }
      assertThat(failureOf(byRdma.connect(address))).isInstanceOf(ConnectFailedException.class);

      server.listen(address, peer -> peer.send(1, Bytes.of("served")));
      Endpoint client = await(byRdma.connect(address));
      assertThat(Bytes.text(await(client.receive(1)).segment())).isEqualTo("served");
      Rig.assertOnVerbs(client);
    }
    System.out.println("survived");
  }

  /** Left connected, its request would lead UCX to a listener that is gone. */
  private static InetSocketAddress cutOffASilentClient(Worker server, Worker byTcp)
      throws IOException {
    Listener listener = server.listen(Rig.ANY_PORT, _ -> {});
    InetSocketAddress address = listener.localAddress();
    try (var silent = new Socket(address.getAddress(), address.getPort())) {
      // Sockets are accepted in order, so after this one the silent client's has been.
      await(byTcp.connect(address));
      listener.close();
      silent.setSoTimeout(30_000);
      assertThat(silent.getInputStream().readAllBytes())
          .as("all up to the end")
          .hasSizeLessThan(64);
    }
    return address;
  }

  /** The RDMA side cannot be destroyed while it owes an answer. */
  private static void rejectAClientThatWaitsForAnAnswer(
      Worker server, Worker byRdma, InetSocketAddress address) {
    var asked = new CompletableFuture<Void>();
    var verdict = new CompletableFuture<Boolean>();
    Listener listener =
        server.listen(address, _ -> asked.complete(null) && await(verdict), _ -> {});
    var connecting = byRdma.connect(address);
    await(asked);
    listener.close();
    verdict.complete(true);
    assertThat(failureOf(connecting)).hasMessageContaining("rejected");
  }

  /** Closes as soon as one client is in, when the others are anywhere on their way. */
  private static void closeAmidArrivals(
      Worker server, List<Worker> clients, InetSocketAddress address) {
    var first = new CompletableFuture<Endpoint>();
    Listener listener =
        server.listen(
            address,
            peer -> {
              first.complete(peer);
              peer.abort();
            });
    var closed = first.thenRun(listener::close);
    var arrivals =
        IntStream.range(0, CLIENTS)
            .mapToObj(i -> clients.get(i % clients.size()))
            .map(client -> completedFuture(address).thenComposeAsync(client::connect))
            .toList();
    await(closed);
    server.listen(address, Endpoint::abort).close();
    arrivals.forEach(ClosingListenerTest::awaitAnswer);
  }

  private static void awaitAnswer(CompletableFuture<Endpoint> client) {
    Throwable failure = await(client.thenAccept(Endpoint::abort).handle((_, thrown) -> thrown));
    if (failure != null) {
      assertThat(failure).cause().isInstanceOf(UcxException.class);
    }
  }
}
