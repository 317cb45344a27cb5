package dev.ucxjava.faults;

import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static java.lang.Integer.parseInt;
import static java.lang.foreign.MemorySegment.NULL;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ucxjava.AddressInUseException;
import dev.ucxjava.Buffer;
import dev.ucxjava.ConnectFailedException;
import dev.ucxjava.Context;
import dev.ucxjava.Endpoint;
import dev.ucxjava.Listener;
import dev.ucxjava.Wire;
import dev.ucxjava.Worker;
import dev.ucxjava.internal.loader.UcxLibrary;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Prerequisites;
import dev.ucxjava.testing.Route;
import dev.ucxjava.testing.Waits;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Listening and connecting, when the port, the other side or the address is not as it should be.
 */
class ConnectTest {
  @Test
  void aPortIsFreeAgainAtOnce() {
    try (var pair = new Pair()) {
      InetSocketAddress address = Pair.ANY_PORT;
      for (int round = 0; round < 50; round++) {
        var accepted = new CompletableFuture<Endpoint>();
        try (Listener listener = pair.serverWorker.listen(address, accepted::complete)) {
          address = listener.localAddress();
          Endpoint client = await(pair.clientWorker.connect(address));
          client.send(1, Bytes.pattern(8, round));
          Bytes.checkAndClose(await(await(accepted).receive(1)), 8, round);
          await(await(accepted).closeAsync());
          await(client.closed());
        }
      }
    }
  }

  @Test
  void aBusyPortIsNamedAndHarmsNothing() throws IOException {
    try (var server = new Server(Route.TCP);
        var socket = new ServerSocket()) {
      socket.bind(Pair.ANY_PORT);
      for (var busy :
          List.of(server.address(), (InetSocketAddress) socket.getLocalSocketAddress())) {
        assertThatThrownBy(() -> server.worker.listen(busy, _ -> {}))
            .isInstanceOf(AddressInUseException.class)
            .hasMessageContaining("127.0.0.1:" + busy.getPort());
      }
      await(Peer.echo(server.connectBystander())).close();
    }
  }

  @ParameterizedTest
  @EnumSource
  void aConnectIsRefusedTimesOutOrIsGivenUp(Wire wire) throws IOException {
    try (var context = Context.create();
        var deaf = new Socket();
        var silent = new ServerSocket()) {
      deaf.bind(Pair.ANY_PORT);
      silent.bind(Pair.ANY_PORT);
      var silentAddress = (InetSocketAddress) silent.getLocalSocketAddress();
      var builder = context.workerBuilder().wire(wire);
      Worker patient = builder.connectTimeout(Peer.NEVER).build();
      Worker hasty = builder.connectTimeout(Duration.ofMillis(100)).build();

      assertThat(failureOf(patient.connect((InetSocketAddress) deaf.getLocalSocketAddress())))
          .isInstanceOf(ConnectFailedException.class)
          .hasMessageContaining(":" + deaf.getLocalPort());
      assertThat(failureOf(hasty.connect(silentAddress)))
          .isInstanceOf(ConnectFailedException.class)
          .hasMessageContaining("within 100 ms");

      var waiting = patient.connect(silentAddress);
      var waiter = new FutureTask<>(waiting::get);
      Thread thread = Thread.ofPlatform().daemon().start(waiter);
      Waits.until("it has parked", () -> thread.getState() != Thread.State.RUNNABLE);
      thread.interrupt();
      assertThatThrownBy(waiter::get).hasCauseInstanceOf(InterruptedException.class);
      assertThat(waiting.cancel(true)).isTrue();
      assertThat(patient.stats().endpoints() + hasty.stats().endpoints()).isZero();
    }
  }

  @ParameterizedTest
  @EnumSource
  void aClientOfTheOtherWireIsTurnedAway(Wire wire) {
    try (var server = new Server(Route.TCP, builder -> builder.wire(wire))) {
      Worker client =
          server
              .context
              .workerBuilder()
              .wire(wire == Wire.PLAIN ? Wire.MANAGED : Wire.PLAIN)
              .build();
      assertThat(failureOf(client.connect(server.address())))
          .hasMessageContaining("the other wire");
    }
  }

  @Test
  void aListenerRefusesAClientByItsAddress() {
    try (var pair = new Pair()) {
      var asked = new CompletableFuture<InetSocketAddress>();
      var accepted = new CompletableFuture<Endpoint>();
      var listener =
          pair.serverWorker.listen(
              Pair.ANY_PORT, client -> !asked.complete(client), accepted::complete);

      assertThat(failureOf(pair.clientWorker.connect(listener.localAddress())))
          .isInstanceOf(ConnectFailedException.class)
          .hasMessageContaining("filters this address out");
      assertThat(await(asked).getAddress().isLoopbackAddress()).isTrue();
      assertThat(accepted).isNotDone();
      await(pair.clientWorker.connect(listener.localAddress())).close();
    }
  }

  @Test
  void clientsThatWaitForAnAnswerAreToldWhenTheListenerCloses() {
    var release = new Semaphore(0);
    try (var pair = new Pair()) {
      Predicate<InetSocketAddress> slow =
          _ -> {
            release.acquireUninterruptibly();
            return true;
          };
      Listener listener = pair.serverWorker.listen(Pair.ANY_PORT, slow, _ -> {});
      var connecting = pair.clientWorker.connect(listener.localAddress());
      Waits.until("the filter is asked", release::hasQueuedThreads);
      listener.close();
      release.release();
      assertThat(failureOf(connecting)).hasMessageContaining("rejected");
    }
  }

  @ParameterizedTest
  @EnumSource
  void requestsThatRaceWithTheirConnectionsAreEachAnswered(Route route) {
    try (var pair = new Pair(route.context(), builder -> builder.connectTimeout(Peer.NEVER))) {
      var workers = List.of(pair.serverWorker, pair.clientWorker);
      var listeners = List.of(pair.clientWorker.listen(Pair.ANY_PORT, _ -> {}), pair.listener);
      for (Worker worker : workers) {
        worker.onMessage(1, message -> message.sender().orElseThrow().send(1, message.header()));
      }
      List<CompletableFuture<Buffer>> answers = new ArrayList<>();
      List<CompletableFuture<Endpoint>> connections = new ArrayList<>();
      for (int i = 0; i < 100; i++) {
        MemorySegment question = Bytes.pattern(16, i);
        var connection = workers.get(i % 2).connect(listeners.get(i % 2).localAddress());
        connections.add(connection);
        answers.add(
            connection.thenCompose(
                e -> e.sendMessage(1, question, NULL).thenCompose(_ -> e.receive(1))));
      }
      for (int i = 0; i < answers.size(); i++) {
        Bytes.checkAndClose(await(answers.get(i)), 16, i);
      }
      workers.forEach(
          worker -> assertThat(worker.stats().traffic().messagesReceived()).isEqualTo(100));
      connections.forEach(connection -> await(connection).closeAsync());
    }
  }

  @ParameterizedTest
  @EnumSource
  void strayBytesLeaveTheListenerWorking(Wire wire) throws IOException {
    byte[] noise = new byte[4096];
    Rounds.random().nextBytes(noise);
    try (var peer = new Peer(Route.SHARED_MEMORY, wire);
        var context = Context.create()) {
      var address = new InetSocketAddress("127.0.0.1", parseInt(peer.ask("listen 127.0.0.1")));
      try (var silent = new Socket()) {
        silent.connect(address);
        for (byte[] bytes :
            List.of("GET / HTTP/1.1\r\nHost: a\r\n\r\n".getBytes(UTF_8), noise, new byte[0])) {
          try (var stray = new Socket(address.getAddress(), address.getPort())) {
            stray.getOutputStream().write(bytes);
          }
        }
        Endpoint client = await(context.workerBuilder().wire(wire).build().connect(address));
        await(client.send(Peer.DATA, NULL));
        Waits.until("it arrives", () -> peer.ask("arrived").equals("1"));
      }
    }
  }

  /** On the plain wire UCX aborts when it reads such a request, so the filter must come first. */
  @Test
  void aMalformedRequestThatTheFilterRefusesIsNeverRead() throws IOException {
    try (var peer = new Peer(Route.SHARED_MEMORY, Wire.PLAIN);
        var stray = new Socket("127.0.0.1", parseInt(peer.ask("listen-and-refuse 127.0.0.1")))) {
      stray.setSoTimeout(30_000);
      stray.getOutputStream().write(framedGarbage());
      peer.process.awaitLine("refused");
      assertThat(stray.getInputStream().read()).as("the first byte of the refusal").isNotNegative();
      assertThat(peer.ask("endpoints")).isEqualTo("0");
    }
  }

  @ParameterizedTest
  @EnumSource
  void aClientThatHasNotSpokenWhenItsListenerClosesIsCutOff(Wire wire) throws IOException {
    try (var pair = new Pair(Route.SHARED_MEMORY, wire);
        var late = new Socket("127.0.0.1", pair.listener.localAddress().getPort())) {
      // Sockets are accepted in order, so after this one the late client's has been.
      await(pair.clientWorker.connect(pair.listener.localAddress()));
      pair.listener.close();

      late.setSoTimeout(30_000);
      assertThat(late.getInputStream().readAllBytes()).as("all up to the end").hasSizeLessThan(64);
      late.getOutputStream().write(framedGarbage());
      pair.client.send(1, Bytes.of("still served"));
      await(pair.server.receive(1)).close();
      assertThat(pair.serverWorker.stats().endpoints()).isEqualTo(2);
    }
  }

  private static byte[] framedGarbage() {
    byte[] garbage = new byte[100];
    Rounds.random().nextBytes(garbage);
    var request = ByteBuffer.allocate(16 + garbage.length).order(ByteOrder.nativeOrder());
    return request.putLong(garbage.length).putLong(0).put(garbage).array();
  }

  @ParameterizedTest
  @EnumSource
  void aListenerBindsTheAddressAskedFor(Wire wire) {
    try (var server = new Server(Route.TCP, builder -> builder.wire(wire))) {
      assertThat(Processes.read(Path.of("/proc/self/net/tcp")))
          .contains("0100007F:%04X 00000000:0000 0A".formatted(server.address().getPort()));
    }
  }

  @Test
  void thePlainWireNamesTheOptionThatAnotherFamilyNeeds() {
    try (var server = new Server(Route.TCP, builder -> builder.wire(Wire.PLAIN))) {
      var six = new InetSocketAddress("::1", 0);
      assertThatIllegalArgumentException()
          .isThrownBy(() -> server.worker.listen(six, _ -> {}))
          .withMessageContaining("TCP_AF_PRIO");
      assertThatIllegalArgumentException()
          .isThrownBy(() -> server.worker.connect(six))
          .withMessageContaining("TCP_AF_PRIO");
    }
  }

  @Test
  void ipv6WorksWhereItIsChosenOrIsRefusedClearly() {
    Prerequisites.require(
        Processes.read(Path.of("/proc/self/net/if_inet6")).contains(" lo"),
        "IPv6 on the loopback device");
    var child = Peer.prepare(Route.TCP, Wire.MANAGED, Peer.NEVER, Peer.NEVER);
    try (var peer = new Peer(child.env("UCX_TCP_AF_PRIO", "inet6"))) {
      if (!UcxLibrary.load().version().atLeast(1, 14)) {
        // It does not count ::1 as an address of the loopback device.
        peer.process.writeLine("listen ::1");
        assertThat(peer.process.awaitExit()).isOne();
        assertThat(peer.process.stderr()).contains("no usable transport or device");
        return;
      }
      int port = parseInt(peer.ask("listen ::1"));
      assertThat(Processes.read(Path.of("/proc/self/net/tcp6")))
          .contains("00000000000000000000000001000000:%04X".formatted(port));
      peer.tell("connect ::1 " + port);
      peer.tell("echo");
    }
  }
}
