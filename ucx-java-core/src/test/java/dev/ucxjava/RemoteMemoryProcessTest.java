package dev.ucxjava;

import static dev.ucxjava.AtomicOperation.ADD;
import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.ChildProcess;
import dev.ucxjava.testing.ChildProcess.Signal;
import dev.ucxjava.testing.OnEveryPath;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Route;
import dev.ucxjava.testing.Waits;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Remote memory between processes, and what becomes of it when one dies or freezes. */
class RemoteMemoryProcessTest {
  private static final int SIZE = 4 << 20;
  private static final int ADDS = 100_000;
  private static final int WINDOW = 200;

  @ParameterizedTest
  @EnumSource
  void fourProcessesCountToExactly400000(Route route) {
    List<ChildProcess> children = new ArrayList<>();
    try (Pair pair = RemoteMemoryTest.pair(route, Wire.MANAGED)) {
      Region counter = pair.serverWorker.allocateRegion(Long.BYTES);
      List<Endpoint> peers = new ArrayList<>();
      for (int i = 0; i < 4; i++) {
        children.add(peer("count", route, Wire.MANAGED, pair, counter.key()));
      }
      children.forEach(child -> child.awaitLine("attached"));
      children.forEach(_ -> peers.add(pair.nextAccepted()));
      peers.forEach(peer -> peer.send(1, MemorySegment.NULL));

      BitSet fetched = new BitSet();
      for (Endpoint peer : peers) {
        try (Buffer values = await(peer.receive(1))) {
          assertThat(values.segment().byteSize()).isEqualTo((long) ADDS * Long.BYTES);
          for (long value : values.segment().toArray(JAVA_LONG)) {
            fetched.set(Math.toIntExact(value));
          }
        }
      }
      assertThat(counter.segment().get(JAVA_LONG, 0)).isEqualTo(400_000);
      assertThat(fetched.cardinality()).isEqualTo(400_000).isEqualTo(fetched.length());
      children.forEach(ChildProcess::awaitSuccess);
      await(counter.closeAsync());
    } finally {
      children.forEach(ChildProcess::close);
    }
  }

  @OnEveryPath
  void theOwnersDeathFailsWhatIsUnderWay(Route route, Wire wire) {
    try (Pair pair = RemoteMemoryTest.pair(route, wire);
        ChildProcess owner = peer("own", route, wire, pair, null)) {
      Endpoint endpoint = pair.nextAccepted();
      RemoteRegion registered = attachNext(endpoint);
      RemoteRegion allocated = attachNext(endpoint);
      MemorySegment local = pair.context.newArena().allocate(SIZE);
      for (RemoteRegion remote : List.of(registered, allocated)) {
        await(remote.get(0, local.fill((byte) 0)));
        Bytes.check(local, SIZE, 9);
      }

      owner.signal(Signal.STOP);
      List<CompletableFuture<?>> doomed = new ArrayList<>();
      // A stop takes hold a moment after the signal, and until then the owner answers.
      Waits.until("the owner has stopped", () -> isStopped(owner));
      registered.get(0, local);
      registered.put(0, Bytes.pattern(SIZE, 1));
      if (wire == Wire.MANAGED) {
        doomed.add(registered.updateLong(0, ADD, 1));
      }
      doomed.add(registered.flush());
      registered.fence();
      doomed.add(registered.get(0, local));
      doomed.add(registered.closed());
      doomed.add(allocated.closed());
      owner.close();

      for (CompletableFuture<?> future : doomed) {
        assertThat(failureOf(future)).isInstanceOf(PeerFailedException.class);
      }
      assertThat(failureOf(allocated.get(0, local))).isInstanceOf(PeerFailedException.class);
      assertThat(failureOf(endpoint.attach(pair.clientWorker.allocateRegion(8).key())))
          .isInstanceOf(PeerFailedException.class);
      Waits.until("nothing is pending", () -> pair.serverWorker.stats().pendingOperations() == 0);
      if (wire == Wire.PLAIN && !UcxInstallation.load().version().atLeast(1, 22)) {
        // An older UCX keeps a request to a dead neighbour until its worker is destroyed.
        assertThat(pair.serverWorker.stats().requestsInFlight()).isLessThanOrEqualTo(1);
        pair.serverWorker.close();
      }
    }
  }

  @ParameterizedTest
  @EnumSource
  void aRegionIsGivenBackAfterItsUserDiesWriting(Route route) {
    AtomicBoolean released = new AtomicBoolean();
    try (Arena arena = Arena.ofShared();
        Pair pair = RemoteMemoryTest.pair(route, Wire.MANAGED)) {
      Region region = lend(pair, arena, released);
      try (ChildProcess writer = peer("write", route, Wire.MANAGED, pair, region.key())) {
        writer.awaitLine("writing");
      }
      await(region.closeAsync());
      Waits.until("the memory is given back", released::get);
    }
  }

  @ParameterizedTest
  @EnumSource
  void aFrozenUserMissesTheDeadlineAndKeepsTheMemoryMapped(Route route) {
    AtomicBoolean released = new AtomicBoolean();
    Context context = route.builder().remoteMemory(true).build();
    try (Arena arena = Arena.ofShared();
        Pair pair = new Pair(context, builder -> builder.closeTimeout(Duration.ofMillis(200)))) {
      Region region = lend(pair, arena, released);
      try (ChildProcess writer = peer("write", route, Wire.MANAGED, pair, region.key())) {
        writer.awaitLine("writing");
        writer.signal(Signal.STOP);
        Waits.until("the writer has stopped", () -> isStopped(writer));
        assertThat(failureOf(region.closeAsync()))
            .isInstanceOf(CloseTimeoutException.class)
            .hasMessageContaining("stays mapped");
        assertThat(released).isFalse();

        writer.signal(Signal.CONT);
        writer.awaitLine("stopped by RegionClosedException");
        Waits.until("the memory is given back", released::get);
      }
    }
  }

  @Test
  void closingAFrozenOwnersRegionKeepsItsDeadline() {
    Context context = Route.TCP.builder().remoteMemory(true).build();
    try (Pair pair =
            new Pair(
                context, builder -> builder.wire(Wire.PLAIN).closeTimeout(Duration.ofMillis(200)));
        ChildProcess owner = peer("own", Route.TCP, Wire.PLAIN, pair, null)) {
      Endpoint endpoint = pair.nextAccepted();
      RemoteRegion remote = attachNext(endpoint);
      // The key of the owner's second region, which this test has no use for.
      await(endpoint.receive(1)).close();
      owner.signal(Signal.STOP);
      Waits.until("the owner has stopped", () -> isStopped(owner));
      remote.put(0, Bytes.pattern(SIZE, 1));

      assertThat(failureOf(remote.closeAsync())).isInstanceOf(CloseTimeoutException.class);
    }
  }

  @Test
  void memoryComesFreeOnceAPeerOnThisHostIsCutOff() {
    AtomicBoolean released = new AtomicBoolean();
    try (Pair pair = RemoteMemoryTest.pair(Route.SHARED_MEMORY, Wire.MANAGED)) {
      Region region = lend(pair, Arena.ofAuto(), released);
      await(pair.client.attach(region.key()));
      pair.server.abort();
      await(region.closeAsync());
      Waits.until("the loan is given back", released::get);
    }
  }

  private static Region lend(Pair pair, Arena arena, AtomicBoolean released) {
    return RemoteMemoryTest.lend(pair, arena.allocate(SIZE, 8), released);
  }

  private static boolean isStopped(ChildProcess child) {
    try (var threads = Files.list(Path.of("/proc/" + child.pid(), "task"))) {
      for (Path thread : threads.toList()) {
        if (!Files.readString(thread.resolve("stat")).contains(") T ")) {
          return false;
        }
      }
      return true;
    } catch (IOException threadEnded) {
      return false;
    }
  }

  private static RemoteRegion attachNext(Endpoint endpoint) {
    try (Buffer key = await(endpoint.receive(1))) {
      return await(endpoint.attach(RemoteKey.fromBytes(key.segment().toArray(JAVA_BYTE))));
    }
  }

  private static ChildProcess peer(String role, Route route, Wire wire, Pair pair, RemoteKey key) {
    return ChildProcess.java(
            Peer.class,
            role,
            route.name(),
            wire.name(),
            String.valueOf(pair.listener.localAddress().getPort()),
            key == null ? "" : HexFormat.of().formatHex(key.toBytes()))
        .start();
  }

  /** Connects to the test's listener, and plays one role. */
  static final class Peer {
    public static void main(String[] arguments) {
      try (Context context = Route.valueOf(arguments[1]).builder().remoteMemory(true).build()) {
        Worker worker = context.workerBuilder().wire(Wire.valueOf(arguments[2])).build();
        Endpoint endpoint =
            await(
                worker.connect(new InetSocketAddress("127.0.0.1", Integer.parseInt(arguments[3]))));
        if (arguments[0].equals("own")) {
          own(worker.registerRegion(context.newArena().allocate(SIZE)), endpoint);
          own(worker.allocateRegion(SIZE), endpoint);
          await(endpoint.closed());
          return;
        }
        RemoteRegion remote =
            await(endpoint.attach(RemoteKey.fromBytes(HexFormat.of().parseHex(arguments[4]))));
        System.out.println("attached");
        if (arguments[0].equals("count")) {
          count(remote, endpoint);
        } else {
          write(remote);
        }
      }
    }

    private static void own(Region region, Endpoint endpoint) {
      Bytes.fill(region.segment(), 9);
      endpoint.send(1, MemorySegment.ofArray(region.key().toBytes()));
    }

    private static void count(RemoteRegion counter, Endpoint endpoint) {
      await(endpoint.receive(1)).close();
      long[] values = new long[ADDS];
      List<CompletableFuture<Long>> window = new ArrayList<>();
      for (int done = 0; done < ADDS; window.clear()) {
        while (window.size() < WINDOW) {
          window.add(counter.updateLong(0, ADD, 1));
        }
        for (CompletableFuture<Long> old : window) {
          values[done++] = await(old);
        }
      }
      await(endpoint.send(1, MemorySegment.ofArray(values)));
    }

    private static void write(RemoteRegion remote) {
      MemorySegment data = Bytes.pattern(SIZE, 2);
      for (int round = 0; round < 100_000; round++) {
        remote.put(0, data);
        CompletableFuture<Void> flush = remote.flush();
        if (round == 1) {
          System.out.println("writing");
        }
        Throwable failure = await(flush.handle((_, thrown) -> thrown));
        if (failure != null) {
          System.out.println("stopped by " + failure.getClass().getSimpleName());
          return;
        }
      }
    }
  }
}
