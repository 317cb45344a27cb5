package dev.ucxjava;

import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.Layout;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Route;
import dev.ucxjava.testing.Waits;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class RangesTest {
  private static final long NOTE = 5;

  /** More ranges than a lane has in flight, and some too long to be copied behind a frame. */
  private static final Layout MANY = Layout.random(1, 9000, 300);

  private static final Layout LONG = Layout.random(2, 20, 200_000);

  @Test
  void neighboursMergeInAnyOrderAndOnlyIfTheyAdjoinOnBothSides() {
    Ranges ranges = Ranges.pages(10, new int[] {7, 1, 5, 6, 2, 9}, new int[] {2, 8, 0, 1, 4, 3});

    assertThat(ranges.count()).isEqualTo(4);
    assertThat(ranges.byteSize()).isEqualTo(60);
    assertThat(Ranges.builder().add(3, 4, 0).build().count()).isZero();
  }

  @Test
  void shuffledPagesOfAnOddSizeThatKeepTheirPlacesBecomeOneRange() {
    int[] pages = Layout.pages(1, 5000, 1).remote();

    assertThat(Ranges.pages((1L << 49) + 3, pages, pages).count()).isOne();
  }

  @Test
  void badNumbersAreRefused() {
    int[] one = {1};
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Ranges.pages(0, one, one))
        .withMessageContaining("0 bytes");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Ranges.pages(1, one, new int[2]))
        .withMessageContaining("2 local");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Ranges.pages(1, one, new int[] {-1}))
        .withMessageContaining("page -1");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Ranges.pages(1L << 62, one, new int[] {4}))
        .withMessageContaining("page 4");
    assertThatIllegalArgumentException().isThrownBy(() -> Ranges.builder().add(0, 0, -1));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Ranges.builder().add(Long.MAX_VALUE, 0, 1));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Ranges.builder().add(0, 0, 1L << 62).add(0, 0, 1L << 62));
  }

  @ParameterizedTest
  @CsvSource({
    "SHARED_MEMORY,MANAGED",
    "SOCKET,MANAGED",
    "TCP,MANAGED",
    "SHARED_MEMORY,PLAIN",
    "TCP,PLAIN"
  })
  void rangesMoveAndAllElseStays(Route route, Wire wire) {
    try (Pair pair = newPair(route, wire);
        Arena arena = pair.context.newArena()) {
      for (Layout layout : List.of(MANY, LONG, Layout.random(3, 2, 9))) {
        int size = layout.size();
        for (Region region :
            List.of(
                pair.serverWorker.allocateRegion(size),
                pair.serverWorker.registerRegion(arena.allocate(size)))) {
          try (region;
              RemoteRegion remote = await(pair.client.attach(region.key()))) {
            for (MemorySegment ours :
                List.of(arena.allocate(size + 1L).asSlice(1), Bytes.pattern(size, 0))) {
              getAndPut(pair, region, remote, layout, ours);
            }
          }
        }
      }
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"SHARED_MEMORY", "SOCKET"})
  void boundsAndOverlapInTheTargetAreCheckedAtTheCall(Route route) {
    Ranges oneToTwo = Ranges.builder().add(0, 0, 8).add(0, 8, 8).build();
    Ranges twoToOne = Ranges.builder().add(0, 7, 8).add(8, 0, 8).build();
    MemorySegment ours = Bytes.pattern(16, 2);
    try (Pair pair = newPair(route, Wire.MANAGED);
        Region region = pair.serverWorker.allocateRegion(16);
        RemoteRegion remote = await(pair.client.attach(region.key()));
        RemoteRegion readOnly = await(pair.client.attach(region.key().asReadOnly()))) {
      assertThatThrownBy(() -> remote.get(twoToOne, ours))
          .hasMessageContaining("overlap in the local");
      assertThatThrownBy(() -> remote.put(oneToTwo, ours))
          .hasMessageContaining("overlap in the region");
      assertThatThrownBy(() -> remote.get(Ranges.builder().add(9, 0, 8).build(), ours))
          .isInstanceOf(IndexOutOfBoundsException.class)
          .hasMessageContaining("17, but the region");
      assertThatThrownBy(() -> remote.put(twoToOne, ours.asSlice(2), NOTE, Bytes.of("x")))
          .isInstanceOf(IndexOutOfBoundsException.class)
          .hasMessageContaining("15, but the local");
      assertThatThrownBy(() -> remote.get(oneToTwo, ours.asReadOnly()))
          .hasMessageContaining("read-only");
      assertThatThrownBy(() -> readOnly.put(twoToOne, ours))
          .isInstanceOf(UnsupportedOperationException.class);

      await(remote.put(twoToOne, ours));
      await(remote.flush());
      await(readOnly.get(oneToTwo, ours));
      await(remote.get(Ranges.builder().build(), ours));

      assertThat(ours.asSlice(0, 8).mismatch(Bytes.pattern(16, 2).asSlice(7, 8))).isEqualTo(-1);
      assertThat(ours.asSlice(8).mismatch(ours.asSlice(0, 8))).isEqualTo(-1);
    }
  }

  @ParameterizedTest
  @EnumSource
  void notesKeepTheirOrderAndOutlastTheRegionsCloseButNeverFollowAFailedPut(Route route) {
    Ranges ranges = LONG.ranges();
    MemorySegment ours = Bytes.pattern(LONG.size(), 1);
    try (Pair pair = newPair(route, Wire.MANAGED)) {
      Region region = pair.serverWorker.allocateRegion(LONG.size());
      RemoteRegion revoked = await(pair.client.attach(region.key()));
      try (RemoteRegion remote = await(pair.client.attach(region.key()))) {
        remote.put(ranges, ours, NOTE, Bytes.of("first"));
        remote.put(Ranges.builder().build(), ours, NOTE, MemorySegment.NULL);
      }
      region.close();

      assertThat(failureOf(revoked.put(ranges, ours, NOTE, Bytes.of("lost"))))
          .isInstanceOf(RegionClosedException.class);
      await(pair.client.send(NOTE, Bytes.of("last")));
      for (String note : List.of("first", "", "last")) {
        assertThat(Bytes.textAndClose(await(pair.server.receive(NOTE)))).isEqualTo(note);
      }
    }
  }

  @ParameterizedTest
  @EnumSource
  void anAbortInMidTransferEndsEveryFutureAndLeavesNothing(Route route) {
    Ranges ranges = MANY.ranges();
    try (Pair pair = newPair(route, Wire.MANAGED);
        Arena arena = pair.context.newArena();
        Region region = pair.serverWorker.registerRegion(arena.allocate(MANY.size()))) {
      RemoteRegion remote = await(pair.client.attach(region.key()));
      MemorySegment ours = arena.allocate(MANY.size());
      List<CompletableFuture<Void>> futures = new ArrayList<>();
      for (int i = 0; i < 200; i++) {
        futures.add(
            i % 2 == 0
                ? remote.get(ranges, ours)
                : remote.put(ranges, ours, NOTE, ours.asSlice(0, 9)));
      }
      pair.server.abort();

      Waits.until("all have ended", () -> futures.stream().allMatch(CompletableFuture::isDone));
      assertThat(failureOf(remote.closed())).isInstanceOf(PeerFailedException.class);
      pair.client.abort();
    }
  }

  private static void getAndPut(
      Pair pair, Region region, RemoteRegion remote, Layout layout, MemorySegment ours) {
    int size = layout.size();
    Ranges ranges = layout.ranges();
    MemorySegment theirs = Bytes.fill(region.segment(), 1);

    await(remote.get(ranges, Bytes.fill(ours, 2)));
    assertThat(ours.mismatch(layout.afterGet(theirs, Bytes.pattern(size, 2)))).isEqualTo(-1);

    MemorySegment expected = layout.afterPut(Bytes.pattern(size, 1), Bytes.fill(ours, 3));
    var atTheNote =
        pair.server.receive(NOTE, Bytes.pattern(4, 0)).thenApply(_ -> theirs.mismatch(expected));
    await(remote.put(ranges, ours, NOTE, Bytes.of("done")));
    assertThat(await(atTheNote)).isEqualTo(-1);
  }

  private static Pair newPair(Route route, Wire wire) {
    return new Pair(route.builder().remoteMemory(true).build(), builder -> builder.wire(wire));
  }
}
