package dev.ucxjava;

import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.ChildProcess;
import dev.ucxjava.testing.OnEveryPath;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Route;
import dev.ucxjava.testing.Waits;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class WorkerAddressTest {

  private static final byte[] FIRST_VERSION =
      HexFormat.of().parseHex("554a5741010000001f000000010000000807060504030201aabbcc2d76e8c7");
  private static final byte[] GOLDEN =
      HexFormat.of().parseHex("554a5741020000001f000000010000000807060504030201aabbcc65669c59");

  /** Large enough for a rendezvous, which needs UCX's own pairing of the endpoints. */
  private static final int SIZE = 2 << 20;

  @Test
  void namesTheVersionOfAnOlderAddress() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> WorkerAddress.fromBytes(FIRST_VERSION))
        .withMessageContaining("format version 1, and this library 2");
  }

  @Test
  void readsAndWritesTheDocumentedFormat() {
    WorkerAddress address = WorkerAddress.fromBytes(GOLDEN);
    assertThat(address.wire()).isEqualTo(Wire.MANAGED);
    assertThat(address.raw()).containsExactly(0xaa, 0xbb, 0xcc);
    assertThat(address).hasToString("WorkerAddress[worker 102030405060708]");
    assertThat(address.toBytes()).isEqualTo(GOLDEN);
  }

  @Test
  void refusesEveryCorruptionAndTheOtherWire() {
    try (Context context = Context.create()) {
      Worker worker = context.newWorker();
      byte[] bytes = worker.address().toBytes();
      List<byte[]> corrupt = new ArrayList<>(List.of(worker.address().raw()));
      for (int i = 0; i < bytes.length; i++) {
        corrupt.add(Arrays.copyOf(bytes, i));
        corrupt.add(bytes.clone());
        corrupt.getLast()[i] ^= (byte) (1 << i % 8);
      }
      for (byte[] each : corrupt) {
        assertThatIllegalArgumentException()
            .isThrownBy(() -> WorkerAddress.fromBytes(each))
            .withMessageContaining("no worker address");
      }
      Worker plain = context.workerBuilder().wire(Wire.PLAIN).build();
      assertThat(failureOf(plain.connect(WorkerAddress.fromBytes(bytes))))
          .isInstanceOf(ConnectFailedException.class)
          .hasMessageContaining("other wire");
      assertThatExceptionOfType(UnsupportedOperationException.class)
          .isThrownBy(() -> plain.onConnectByAddress(_ -> {}));
    }
  }

  @ParameterizedTest
  @EnumSource
  void theOtherSideGetsAnEndpointHoweverTheLastOneEnded(Route route) {
    try (Context context = route.context()) {
      Worker[] workers = {context.newWorker(), context.newWorker()};
      Queue<Endpoint> accepted = new ConcurrentLinkedQueue<>();
      Arrays.stream(workers).forEach(worker -> worker.onConnectByAddress(accepted::add));
      for (int round = 0; round < 6; round++) {
        Worker target = workers[round / 4];
        Worker dialler = workers[1 - round / 4];
        Endpoint near = await(dialler.connect(target.address()));
        Waits.until("the other side has it", () -> !accepted.isEmpty());
        Endpoint far = accepted.remove();
        assertThat(far.worker()).isSameAs(target);
        assertThat(near.remoteAddress()).isEmpty();
        assertThat(near.transports().getFirst().name().equals("tcp")).isEqualTo(route == Route.TCP);
        assertThat(await(target.connect(dialler.address()))).isSameAs(far);
        exchange(near, far);
        if (round == 1) {
          near.abort();
        } else {
          await((round % 2 == 0 ? near : far).closeAsync());
          await(near.closed());
          await(far.closed());
        }
      }
    }
  }

  @ParameterizedTest
  @EnumSource
  void allToAllMakesOneConnectionForEachPair(Route route) {
    try (Context context = route.context()) {
      List<Worker> workers = context.workerBuilder().buildGroup(3).workers();
      List<WorkerAddress> addresses = workers.stream().map(Worker::address).toList();
      List<List<CompletableFuture<Endpoint>>> endpoints =
          workers.stream().map(from -> addresses.stream().map(from::connect).toList()).toList();
      for (int i = 0; i < 3; i++) {
        for (int j = i; j < 3; j++) {
          exchange(await(endpoints.get(i).get(j)), await(endpoints.get(j).get(i)));
        }
      }
      assertThat(workers).allMatch(worker -> worker.stats().endpoints() == 3);
      for (CompletableFuture<Endpoint> endpoint : endpoints.getFirst()) {
        await(await(endpoint).closeAsync());
      }
    }
  }

  @Test
  void aGroupAsksItsFilter() {
    try (Context context = Context.create()) {
      WorkerGroup servers = context.workerBuilder().buildGroup(2);
      Worker client = context.newWorker();
      Listener shut = servers.listen(Pair.ANY_PORT, _ -> false, _ -> {});
      Listener open = servers.listen(Pair.ANY_PORT, _ -> true, _ -> {});

      assertThat(failureOf(client.connect(shut.localAddress())))
          .isInstanceOf(ConnectFailedException.class);
      Endpoint endpoint = await(client.connect(open.localAddress()));
      assertThat(endpoint.isOpen()).isTrue();
      endpoint.close();
      assertThat(endpoint.isOpen()).isFalse();
    }
  }

  @Test
  void oneCallersCancelLeavesAnothersConnect() {
    try (Context context = Context.create()) {
      Worker server = context.newWorker();
      Worker client = context.newWorker();
      CompletableFuture<Endpoint> accepted = new CompletableFuture<>();
      Registration earlier = server.onConnectByAddress(Endpoint::abort);
      assertThatExceptionOfType(IllegalStateException.class)
          .isThrownBy(() -> server.onConnectByAddress(accepted::complete));
      earlier.close();
      server.onConnectByAddress(accepted::complete);
      earlier.close();
      WorkerAddress address = server.address();

      CompletableFuture<Endpoint> first = client.connect(address);
      CompletableFuture<Endpoint> second = client.connect(address);
      first.cancel(false);

      exchange(await(second), await(accepted));
    }
  }

  @OnEveryPath
  void reachesAnotherProcessAndNoticesItsDeath(Route route, Wire wire) {
    try (Context context = Echo.context(route)) {
      Worker worker =
          context
              .workerBuilder()
              .wire(wire)
              .peerTimeout(Duration.ofSeconds(2))
              .connectTimeout(Duration.ofSeconds(2))
              .build();
      String own = HexFormat.of().formatHex(worker.address().toBytes());
      WorkerAddress address;
      CompletableFuture<?> send;
      CompletableFuture<?> receive;
      try (ChildProcess child = ChildProcess.java(Echo.class, route.name(), own).start()) {
        address = WorkerAddress.fromBytes(HexFormat.of().parseHex(child.awaitLine("554a5741")));
        Endpoint endpoint = await(worker.connect(address));
        endpoint.send(1, Bytes.pattern(SIZE, 1));
        try (Buffer echo = await(endpoint.receive(2))) {
          Bytes.check(echo.segment(), SIZE, 1);
        }
        send = endpoint.sendSync(3, Bytes.pattern(SIZE, 1));
        receive = endpoint.receive(4);
      }
      assertThat(failureOf(send)).isInstanceOf(PeerFailedException.class);
      assertThat(failureOf(receive)).isInstanceOf(PeerFailedException.class);
      assertThat(failureOf(worker.connect(address))).isInstanceOf(ConnectFailedException.class);
    }
  }

  private static void exchange(Endpoint one, Endpoint other) {
    for (Endpoint[] sides : new Endpoint[][] {{one, other}, {other, one}}) {
      sides[0].send(1, Bytes.pattern(SIZE, 7));
      try (Buffer message = await(sides[1].receive(1))) {
        Bytes.check(message.segment(), SIZE, 7);
      }
    }
  }

  /** Prints its address, and echoes one message to the address that it is given. */
  static final class Echo {
    /** On the plain wire only UCX's keepalive notices a death over shared memory. */
    static Context context(Route route) {
      return route.builder().option("KEEPALIVE_INTERVAL", "200ms").build();
    }

    public static void main(String[] arguments) {
      WorkerAddress parent = WorkerAddress.fromBytes(HexFormat.of().parseHex(arguments[1]));
      Worker worker =
          context(Route.valueOf(arguments[0])).workerBuilder().wire(parent.wire()).build();
      System.out.println(HexFormat.of().formatHex(worker.address().toBytes()));
      Buffer message = await(worker.receive(1));
      await(worker.connect(parent)).send(2, message.segment());
      await(worker.receive(5));
    }
  }
}
