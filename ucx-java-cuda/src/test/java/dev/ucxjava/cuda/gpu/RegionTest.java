package dev.ucxjava.cuda.gpu;

import static dev.ucxjava.cuda.gpu.Memory.DEVICE;
import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.ucxjava.PeerFailedException;
import dev.ucxjava.Ranges;
import dev.ucxjava.Region;
import dev.ucxjava.RegionClosedException;
import dev.ucxjava.RemoteRegion;
import dev.ucxjava.cuda.Cuda;
import dev.ucxjava.cuda.CudaDevice;
import dev.ucxjava.cuda.example.Kernel;
import dev.ucxjava.internal.loader.UcxLibrary;
import dev.ucxjava.testing.ChildProcess.Signal;
import dev.ucxjava.testing.Layout;
import dev.ucxjava.testing.Waits;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Gets and puts between this process and a region of its peer's. */
@NeedsGpu
class RegionTest {
  private static final Layout RAGGED = Layout.random(1, 1200, 12_000);
  private static final Layout PAGES = Layout.pages(2, 8192, 4096);

  private final CudaDevice gpu = Cuda.device(0);

  @AfterEach
  void allMemoryIsBack() {
    Waits.until("no memory in use", () -> gpu.poolUsage().usedBytes() == 0);
  }

  @ParameterizedTest
  @ValueSource(strings = {PeerLink.WITH_IPC, PeerLink.WITHOUT_IPC, PeerLink.SOCKET, PeerLink.TCP})
  void everyKindOfMemoryReadsAndWritesEveryKindOfRegion(String transports) {
    try (var link = new PeerLink(transports)) {
      for (Memory theirs : Memory.values()) {
        for (Memory ours : Memory.values()) {
          try (Arena arena = ours.newArena(link.context)) {
            getAndPut(link, theirs, RAGGED, arena.allocate(RAGGED.size() + 1L).asSlice(1));
          }
        }
      }
      getAndPut(link, DEVICE, RAGGED, Pattern.onHeap(RAGGED.size(), 0));
      link.peer.writeLine("close");
      link.assertPeerEndsSilently();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {PeerLink.WITH_IPC, PeerLink.SOCKET})
  void shuffledPagesAndRangesOfAnySizeArriveIntact(String transports) {
    try (var link = new PeerLink(transports)) {
      for (Layout layout :
          List.of(
              PAGES,
              Layout.pages(3, 8192, 32 << 10),
              Layout.random(4, 20_000, 50),
              Layout.random(5, 6, 9 << 20),
              Layout.random(6, 2, 1))) {
        try (var arena = gpu.newArena()) {
          getAndPut(link, DEVICE, layout, arena.allocate(layout.size()));
        }
      }
    }
  }

  @Test
  void aMappedRegionNeedsNothingOfItsOwner() {
    assumeTrue(UcxLibrary.load().version().atLeast(1, 21), "an older UCX cannot map GPU memory");
    try (var link = new PeerLink(PeerLink.WITH_IPC);
        var device = gpu.newArena();
        var pinned = gpu.newPinnedArena()) {
      RemoteRegion remote = link.peersRegion(DEVICE, PAGES.size(), 1);
      link.peer.signal(Signal.STOP);
      for (Arena arena : List.of(device, pinned)) {
        MemorySegment ours = arena.allocate(PAGES.size());
        await(remote.get(PAGES.ranges(), ours));
        assertThat(Pattern.checksum(ours)).isEqualTo(checksumAfterGet(PAGES));
      }
      link.peer.signal(Signal.CONT);
      assertThatThrownBy(() -> remote.compareAndSwapInt(0, 0, 1))
          .isInstanceOf(UnsupportedOperationException.class)
          .hasMessageContaining("no atomics on GPU memory");
    }
  }

  /** The second kind cannot be mapped by cuda_ipc. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void borrowedMemoryIsARegionUntilThatCloses(boolean streamOrdered) {
    MemorySegment pointer = Arena.ofAuto().allocate(JAVA_LONG);
    if (streamOrdered) {
      Kernel.call(gpu, "cuMemAllocAsync", pointer, 4096L, MemorySegment.NULL);
      gpu.synchronize();
    } else {
      Kernel.call(gpu, "cuMemAlloc_v2", pointer, 4096L);
    }
    long address = pointer.get(JAVA_LONG, 0);
    var released = new CompletableFuture<Void>();
    try (var link = new PeerLink(PeerLink.WITH_IPC)) {
      Region region;
      try (var borrowed = Cuda.borrow(address, 4096, () -> released.complete(null))) {
        region = link.worker.registerRegion(Pattern.write(borrowed.segment(), 1));
      }
      peerReads(link, region);
      assertThat(released).isNotDone();
      await(region.closeAsync());
      await(released);
    }
    Kernel.call(gpu, "cuMemFree_v2", address);
  }

  @Test
  void aPeerThatWasCutOffKeepsTheMemoryFromReuseUntilItDies() throws InterruptedException {
    try (var link = new PeerLink(PeerLink.WITH_IPC)) {
      try (var arena = gpu.newArena();
          var region = link.worker.registerRegion(Pattern.write(arena.allocate(4096), 1))) {
        peerReads(link, region);
        link.peer.signal(Signal.STOP);
        link.endpoint.abort();
      }
      Thread.sleep(1000);
      assertThat(gpu.poolUsage().usedBytes()).isEqualTo(4096);
      link.peer.signal(Signal.KILL);
      allMemoryIsBack();
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ' ',
      value = {
        PeerLink.WITH_IPC + " close",
        PeerLink.WITH_IPC + " kill",
        PeerLink.SOCKET + " close",
        PeerLink.SOCKET + " kill"
      })
  void theOwnersEndInMidReadEndsTheFuturesAndHarmsNothing(String transports, String end) {
    Ranges ranges = PAGES.ranges();
    try (var link = new PeerLink(transports);
        var arena = gpu.newArena()) {
      RemoteRegion remote = link.peersRegion(DEVICE, PAGES.size(), 1);
      MemorySegment ours = arena.allocate(PAGES.size());
      await(remote.get(ranges, ours));
      var reads =
          CompletableFuture.runAsync(
              () -> {
                var running = new ArrayDeque<CompletableFuture<Void>>();
                for (int i = 0; i < 500_000; i++) {
                  running.add(remote.get(ranges, ours));
                  if (running.size() == 8) {
                    running.remove().join();
                  }
                }
              });
      await(remote.get(ranges, ours));
      if (end.equals("kill")) {
        link.peer.signal(Signal.KILL);
      } else {
        link.peer.writeLine("close");
        link.awaitPeer();
      }

      assertThat(failureOf(reads))
          .isInstanceOf(
              end.equals("kill") ? PeerFailedException.class : RegionClosedException.class);
      Waits.until("all reads have ended", () -> link.worker.stats().pendingOperations() == 0);
      gpu.synchronize();
      assertThat(Pattern.checksum(ours)).isEqualTo(checksumAfterGet(PAGES));
    }
    try (var link = new PeerLink(transports);
        var arena = gpu.newArena()) {
      getAndPut(link, DEVICE, RAGGED, arena.allocate(RAGGED.size()));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {PeerLink.WITH_IPC, PeerLink.SOCKET})
  void getsPutsAndReceivesWaitForTheirStream(String transports) {
    int size = PAGES.size();
    Ranges ranges = PAGES.ranges();
    try (var link = new PeerLink(transports);
        var stream = gpu.newStream();
        var arena = gpu.newArena()) {
      RemoteRegion remote = link.peersRegion(DEVICE, size, 1);
      MemorySegment input = Pattern.write(arena.allocate(size), 2);
      MemorySegment ours = arena.allocate(size);
      MemorySegment whole = arena.allocate(size);
      MemorySegment message = arena.allocate(size);
      MemorySegment spare = arena.allocate(size);

      CompletableFuture<?> reads;
      try (var _ = new Gate(gpu, stream)) {
        List.of(ours, whole, message).forEach(each -> stream.copy(input, each));
        assertThat(stream.receive(link.endpoint, Peer.TAG, message).cancel(false)).isTrue();
        reads =
            CompletableFuture.allOf(
                stream.get(remote, ranges, ours),
                stream.get(remote, 0, whole),
                stream.receive(link.endpoint, Peer.TAG, message));
        link.peer.writeLine("send 1000 3");
        link.awaitPeer();
        // The library's kernel runs beside the user's.
        await(remote.get(ranges, spare));
        assertThat(reads).isNotDone();
      }
      await(reads);
      assertThat(Pattern.checksum(ours)).isEqualTo(checksumAfterGet(PAGES));
      Pattern.check(whole, size, 1);
      Pattern.check(message.asSlice(0, 1000), 1000, 3);

      CompletableFuture<?> put;
      try (var _ = new Gate(gpu, stream)) {
        stream.copy(input, ours);
        put =
            stream.put(
                remote,
                ranges,
                ours,
                Peer.NOTE,
                noteOf(PAGES.afterPut(Pattern.onHeap(size, 1), Pattern.onHeap(size, 2))));
      }
      link.peer.writeLine("note");
      link.awaitPeer();
      await(put);

      await(stream.put(remote, 0, whole));
      await(remote.flush());
      await(remote.get(0, message));
      Pattern.check(message, size, 1);
      await(stream.put(remote, ranges, input));
      await(remote.flush());
      await(remote.get(ranges, message));
      Pattern.check(message, size, 2);

      var unmatched = stream.receive(link.endpoint, Peer.TAG, message);
      Waits.until("it has started", () -> link.worker.stats().pendingOperations() == 1);
      assertThat(unmatched.cancel(false)).isTrue();
      assertThat(link.worker.stats().pendingOperations()).isZero();
    }
  }

  private static void getAndPut(PeerLink link, Memory theirs, Layout layout, MemorySegment ours) {
    int size = layout.size();
    Ranges ranges = layout.ranges();
    try (RemoteRegion remote = link.peersRegion(theirs, size, 1)) {
      await(remote.get(0, ours));
      Pattern.check(ours, size, 1);

      await(remote.get(ranges, Pattern.write(ours, 2)));
      assertThat(Pattern.checksum(ours)).isEqualTo(checksumAfterGet(layout));

      MemorySegment expected = layout.afterPut(Pattern.onHeap(size, 1), Pattern.onHeap(size, 3));
      MemorySegment.copy(Pattern.onHeap(size, 3), 0, expected, size / 2, size / 3);
      await(remote.put(ranges, Pattern.write(ours, 3)));
      remote.fence();
      link.peer.writeLine("note");
      await(remote.put(size / 2, ours.asSlice(0, size / 3)));
      await(
          remote.put(
              Ranges.builder().add(size / 2, 0, 1).build(), ours, Peer.NOTE, noteOf(expected)));
      link.awaitPeer();
    }
  }

  private static void peerReads(PeerLink link, Region region) {
    await(link.endpoint.send(Peer.KEY, MemorySegment.ofArray(region.key().toBytes())));
    link.peer.writeLine("read 1");
    link.awaitPeer();
  }

  private static long checksumAfterGet(Layout layout) {
    return Pattern.checksum(
        layout.afterGet(Pattern.onHeap(layout.size(), 1), Pattern.onHeap(layout.size(), 2)));
  }

  private static MemorySegment noteOf(MemorySegment expected) {
    return MemorySegment.ofArray(new long[] {Pattern.checksum(expected)});
  }
}
