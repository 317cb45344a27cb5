package dev.ucxjava.rdma;

import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.ucxjava.Component;
import dev.ucxjava.Context;
import dev.ucxjava.Endpoint;
import dev.ucxjava.MessageTruncatedException;
import dev.ucxjava.Region;
import dev.ucxjava.RemoteRegion;
import dev.ucxjava.Slowdown;
import dev.ucxjava.Slowdown.Kind;
import dev.ucxjava.Transport;
import dev.ucxjava.TransportInfo;
import dev.ucxjava.UcxException;
import dev.ucxjava.Wire;
import dev.ucxjava.Worker;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.ChildProcess;
import dev.ucxjava.testing.Waits;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** Each case runs in a JVM with a limit on locked memory, and without root's exemption from it. */
class LockLimitTest {
  private static final int MIB = 1 << 20;

  @Test
  void aLimitTooLowForAnyWorkerLeavesRdmaOut() {
    assertThat(run(WithoutRoom.class, 64 << 10))
        .containsPattern("only 64 KiB of memory, too little for RDMA.*ulimit -l.*logged once");
  }

  @Test
  void aLimitThatIsReachedCostsNoConnection() {
    assertThat(run(NearTheLimit.class, NearTheLimit.LIMIT).lines())
        .filteredOn(line -> line.contains("cannot be registered for RDMA"))
        .as("one for each of the two contexts")
        .hasSize(2)
        .allMatch(line -> line.contains("may lock only 262144 KiB"));
  }

  /** Returns the child's log. */
  private static String run(Class<?> main, long limit) {
    try (ChildProcess child =
        ChildProcess.java(main) // Not the rig's, which has no logger.
            .withoutEnv("UCX_NET_DEVICES")
            .withoutEnv("UCX_TLS")
            .under("prlimit", "--memlock=" + limit, "setpriv", "--bounding-set=-ipc_lock")
            .start()) {
      int status = child.awaitExit(Rig.PATIENCE);
      assertThat(status).as(child.stderr()).isZero();
      return child.stdout() + child.stderr();
    }
  }

  static final class WithoutRoom {
    static void main() {
      assertThat(Component.discover())
          .flatMap(Component::transports)
          .map(TransportInfo::transport)
          .isNotEmpty()
          .doesNotContain(Rig.RC_VERBS);
      try (Context context = Rig.context().build()) {
        assertThatExceptionOfType(UcxException.class)
            .isThrownBy(context::newWorker)
            .withMessageContainingAll("only 64 KiB", "ulimit -l unlimited");
      }
      try (Context context = Context.create()) {
        assertThat(context.slowdowns())
            .filteredOn(slowdown -> !slowdown.chosen())
            .extracting(Slowdown::kind)
            .contains(Kind.RDMA_UNUSED, Kind.LITTLE_LOCKED_MEMORY);
        Worker server = Rig.worker(context).build();
        var listener = server.listen(Rig.ANY_PORT, _ -> {});
        Endpoint client = await(Rig.worker(context).build().connect(listener.localAddress()));
        client.send(1, Bytes.pattern(MIB, 1));
        Bytes.check(await(server.receive(1)).segment(), MIB, 1);
        assertThat(client.transports()).extracting(Transport::name).doesNotContain("rc_verbs");
      }
    }
  }

  static final class NearTheLimit {
    static final int LIMIT = 256 * MIB;

    private static final int SIZE = 4 * MIB;

    static void main() {
      try (RdmaPair pair =
              new RdmaPair(Rig.context().remoteMemory(true), Wire.MANAGED, Meeting.RDMA_LISTENER);
          Arena arena = pair.context.newArena()) {
        assertThatExceptionOfType(UcxException.class)
            .isThrownBy(pair.context::newWorker)
            .withMessageContainingAll("2 exist", "only 262144 KiB");
        RemoteRegion remote =
            await(pair.client.attach(pair.serverWorker.allocateRegion(SIZE).key()));
        MemorySegment data = Bytes.fill(arena.allocate(SIZE), 1);
        MemorySegment into = arena.allocate(SIZE);
        Region ballast =
            pair.serverWorker.registerRegion(arena.allocate(LIMIT - locked() - SIZE / 2));

        for (var access : List.of(remote.put(0, data), remote.get(0, into))) {
          assertThat(failureOf(access))
              .isExactlyInstanceOf(UcxException.class)
              .hasMessageContainingAll("Cannot allocate memory", "only 262144 KiB");
        }
        assertThat(failureOf(remote.flush())).hasMessageContaining("only 262144 KiB");
        assertThatExceptionOfType(UcxException.class)
            .isThrownBy(() -> pair.serverWorker.allocateRegion(SIZE))
            .withMessageContaining("only 262144 KiB");
        messagesAreCopiedOnBothSides(pair, data, into);

        await(ballast.closeAsync());
        Waits.until("the region is no longer locked", () -> locked() < LIMIT - 8 * SIZE);
        await(remote.put(0, data));
        await(remote.flush());
        await(remote.get(0, into.fill((byte) 0)));
        Bytes.check(into, SIZE, 1);
        pair.assertCarried(4L * SIZE);
      }
      // There a send registers its memory even if the receiver drops it.
      try (RdmaPair pair = new RdmaPair(Wire.PLAIN);
          Arena arena = pair.context.newArena()) {
        messagesTakeOnlyTheirShare(pair, arena);
        theCacheTakesOnlyItsShare(pair, arena);
      }
    }

    private static void messagesAreCopiedOnBothSides(
        RdmaPair pair, MemorySegment data, MemorySegment into) {
      CompletableFuture<Void> sent = pair.client.send(1, data);
      await(pair.server.receive(1, into));
      await(sent);
      Bytes.check(into, SIZE, 1);
      assertThat(pair.clientWorker.stats().bytesCopied()).isEqualTo(2 * SIZE);

      into.fill((byte) 0);
      sent = pair.client.scatterGather().send(1, cut(data, 70_001));
      await(pair.server.scatterGather().receive(1, cut(into, 13)));
      await(sent);
      Bytes.check(into, SIZE, 1);
    }

    private static void messagesTakeOnlyTheirShare(RdmaPair pair, Arena arena) {
      long before = pair.clientWorker.stats().bytesCopied();
      drop(pair, pair.client.send(2, arena.allocate(LIMIT / 4 + 1)));
      assertThat(pair.clientWorker.stats().bytesCopied() - before).isEqualTo(LIMIT / 4 + 1);
    }

    private static void theCacheTakesOnlyItsShare(RdmaPair pair, Arena arena) {
      long before = locked();
      for (int i = 0; i < 6; i++) {
        drop(pair, pair.client.send(2, arena.allocate(16 * MIB)));
      }
      assertThat(locked() - before).isBetween(16L * MIB, LIMIT / 4L);
    }

    /** Ends the send without moving its bytes, which takes long in the emulator. */
    private static void drop(RdmaPair pair, CompletableFuture<Void> send) {
      assertThat(failureOf(pair.server.receive(2, Bytes.of("short"))))
          .isInstanceOf(MessageTruncatedException.class);
      await(send);
    }

    private static List<MemorySegment> cut(MemorySegment whole, long at) {
      return List.of(whole.asSlice(0, at), whole.asSlice(at, MIB), whole.asSlice(at + MIB));
    }

    private static long locked() {
      try {
        return Files.readAllLines(Path.of("/proc/self/status")).stream()
            .filter(line -> line.startsWith("VmPin:"))
            .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")) << 10)
            .sum();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
