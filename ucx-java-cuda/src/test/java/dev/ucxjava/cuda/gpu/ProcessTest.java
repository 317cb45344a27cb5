package dev.ucxjava.cuda.gpu;

import static dev.ucxjava.cuda.gpu.Memory.DEVICE;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.Context;
import dev.ucxjava.PeerFailedException;
import dev.ucxjava.cuda.Cuda;
import dev.ucxjava.cuda.example.AddOne;
import dev.ucxjava.cuda.example.PagedCache;
import dev.ucxjava.cuda.gpu.PeerLink.Api;
import dev.ucxjava.cuda.internal.bindings.cudart.Cudart;
import dev.ucxjava.internal.loader.UcxLibrary;
import dev.ucxjava.testing.ChildProcess;
import dev.ucxjava.testing.ChildProcess.Signal;
import dev.ucxjava.testing.Waits;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** How a process that uses both CUDA and UCX starts and ends. */
@NeedsGpu
class ProcessTest {
  private static final long SIZE = 4 << 20;

  /** Sends from device memory, whichever of the two libraries its argument says to start first. */
  static final class Sender {
    public static void main(String[] arguments) {
      if (arguments[0].equals("ucx")) {
        Context.create().close();
      }
      var gpu = Cuda.device(0);
      var early = gpu.newArena();
      MemorySegment data = early.allocate(SIZE);
      try (var link = new PeerLink(PeerLink.WITH_IPC)) {
        for (long size : new long[] {8, SIZE}) {
          var sent = link.endpoint.send(Peer.TAG, Pattern.write(data.asSlice(0, size), 99));
          link.peerChecks(Api.TAG, DEVICE, size, 99);
          sent.join();
        }
        early.close();
        // Each round's memory is new, at the address that the last one's had.
        for (int round = 0; round < 3; round++) {
          Waits.until("no memory in use", () -> gpu.poolUsage().usedBytes() == 0);
          gpu.freeIdleMemory();
          link.transfer(Api.TAG, DEVICE, DEVICE, SIZE);
        }
        link.assertPeerEndsSilently();
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"cuda", "ucx"})
  void eitherMayStartFirst(String first) {
    assertEndsSilently(ChildProcess.java(Sender.class, first));
  }

  /** Sends from memory that it allocates, lends and frees itself, in both ways of lending. */
  static final class Lender {
    public static void main(String[] arguments) {
      var gpu = Cuda.device(0);
      try (var link = new PeerLink(PeerLink.WITH_IPC, "RNDV_SCHEME=get_zcopy");
          var arena = Arena.ofConfined()) {
        MemorySegment pointer = arena.allocate(ADDRESS);
        for (int round = 0; round < 6; round++) {
          gpu.run(() -> assertThat(Cudart.cudaMalloc(pointer, SIZE)).isZero());
          MemorySegment raw = pointer.get(ADDRESS, 0).reinterpret(SIZE);
          var released = new CompletableFuture<Void>();
          if (round < 3) {
            try (var loan = Cuda.borrow(raw.address(), SIZE, () -> released.complete(null))) {
              send(link, loan.segment(), round);
            }
          } else {
            try (var loan = link.context.borrow(raw, () -> released.complete(null))) {
              send(link, loan.segment(), round);
            }
          }
          Waits.await(released);
          gpu.run(() -> assertThat(Cudart.cudaFree(raw)).isZero());
        }
        link.assertPeerEndsSilently();
      }
    }

    private static void send(PeerLink link, MemorySegment data, long seed) {
      Cuda.device(0).copy(Pattern.write(MemorySegment.ofArray(new byte[(int) SIZE]), seed), data);
      var sent = link.endpoint.send(Peer.TAG, data);
      link.peerChecks(Api.TAG, DEVICE, SIZE, seed);
      Waits.await(sent);
    }
  }

  /** Kills its peer while that has been offered a message to read. */
  static final class Survivor {
    public static void main(String[] arguments) {
      try (var link = new PeerLink(PeerLink.WITH_IPC, "RNDV_SCHEME=get_zcopy");
          var arena = Cuda.device(0).newArena()) {
        var untaken = link.endpoint.send(Peer.TAG + 1, arena.allocate(SIZE));
        link.transfer(Api.TAG, DEVICE, DEVICE, SIZE);
        link.peer.signal(Signal.KILL);
        assertThat(Waits.failureOf(untaken)).isInstanceOf(PeerFailedException.class);
      }
    }
  }

  @Test
  void withoutUcxsHooksNewMemoryIsNotTakenForWhatWasFreed(@TempDir Path prefix) throws IOException {
    String lib = ucxWithoutHooks(prefix);
    assertEndsSilently(
        ChildProcess.java(Sender.class, "cuda").property("ucxjava.library.path", lib));
    assertEndsSilently(ChildProcess.java(Lender.class).property("ucxjava.library.path", lib));
  }

  @Test
  void withoutUcxsHooksAPeersDeathIsSurvived(@TempDir Path prefix) throws IOException {
    ChildProcess.java(Survivor.class)
        .property("ucxjava.library.path", ucxWithoutHooks(prefix))
        .run();
  }

  /** As with a UCX built for a CUDA runtime that this machine lacks. Returns its folder. */
  private static String ucxWithoutHooks(Path prefix) throws IOException {
    Path original = UcxLibrary.load().path().getParent();
    Path lib = Files.createDirectories(prefix.resolve("lib/ucx")).getParent();
    for (String name : List.of("libucm", "libucs", "libuct", "libucp", "ucx/libuct_cuda")) {
      Files.copy(original.resolve(name + ".so.0"), lib.resolve(name + ".so.0"));
    }
    return lib.toString();
  }

  @Test
  void exitingWithEverythingOpenIsSilent() {
    try (var link = new PeerLink(PeerLink.WITH_IPC, "RNDV_SCHEME=get_zcopy")) {
      link.transfer(Api.TAG, DEVICE, DEVICE, SIZE);
      link.peer.writeLine("exit");
      link.assertPeerEndsSilently();
    }
  }

  @Test
  void theExampleAddsOneToEachElement() {
    try (var server = ChildProcess.java(AddOne.class).start()) {
      String port = server.awaitLine("listening on port ").replaceAll("\\D", "");
      assertThat(ChildProcess.java(AddOne.class, port).run()).isEqualTo("got 1, 2 ... 222221\n");
      assertThat(server.awaitSuccess().lines()).hasSize(1);
      assertThat(server.stderr()).isEmpty();
    }
  }

  @Test
  void theExamplePullsPagesOfACache() {
    try (var owner = ChildProcess.java(PagedCache.class).start()) {
      String port = owner.awaitLine("listening on port ").replaceAll("\\D", "");
      assertThat(ChildProcess.java(PagedCache.class, port).run()).isEqualTo("pulled 1024 pages\n");
      assertThat(owner.awaitSuccess().lines()).hasSize(1);
      assertThat(owner.stderr()).isEmpty();
    }
  }

  private static void assertEndsSilently(ChildProcess.Builder child) {
    try (var process = child.start()) {
      assertThat(process.awaitSuccess()).isEmpty();
      assertThat(process.stderr()).isEmpty();
    }
  }
}
