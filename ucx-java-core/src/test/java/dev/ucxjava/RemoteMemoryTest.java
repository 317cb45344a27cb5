package dev.ucxjava;

import static dev.ucxjava.AtomicOperation.ADD;
import static dev.ucxjava.AtomicOperation.AND;
import static dev.ucxjava.AtomicOperation.OR;
import static dev.ucxjava.AtomicOperation.SWAP;
import static dev.ucxjava.AtomicOperation.XOR;
import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatIndexOutOfBoundsException;

import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.OnEveryPath;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Route;
import dev.ucxjava.testing.Waits;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class RemoteMemoryTest {
  private static final int SIZE = 2 << 20;

  static Pair pair(Route route, Wire wire) {
    return new Pair(route.builder().remoteMemory(true).build(), builder -> builder.wire(wire));
  }

  private static RemoteRegion attach(Pair pair, Region region) {
    return await(pair.client.attach(RemoteKey.fromBytes(region.key().toBytes())));
  }

  private static List<Region> bothKinds(Pair pair, long size) {
    return List.of(
        pair.serverWorker.allocateRegion(size),
        pair.serverWorker.registerRegion(pair.context.newArena().allocate(size)));
  }

  @OnEveryPath
  void putsAndGetsAnySizeWithAnyMemory(Route route, Wire wire) {
    try (Pair pair = pair(route, wire);
        Arena arena = pair.context.newArena()) {
      for (Region region : bothKinds(pair, SIZE + 2)) {
        RemoteRegion remote = attach(pair, region);
        for (int size : new int[] {0, 1, 256, 257, 70_000, SIZE}) {
          for (MemorySegment local :
              List.of(MemorySegment.ofArray(new byte[size]), arena.allocate(size))) {
            region.segment().asSlice(0, size + 2).fill((byte) 0);
            await(remote.put(1, Bytes.fill(local, size)));
            await(remote.flush());
            Bytes.check(region.segment().asSlice(1, size), size, size);
            assertThat(Bytes.text(region.segment().asSlice(0, 1))).isEqualTo("\0");
            assertThat(Bytes.text(region.segment().asSlice(size + 1, 1))).isEqualTo("\0");

            await(remote.get(1, local.fill((byte) 0)));
            Bytes.check(local, size, size);
          }
        }
        await(remote.closeAsync());
        await(region.closeAsync());
      }
      pair.awaitIdle();
    }
  }

  @OnEveryPath
  void doesEveryAtomicInBothWidths(Route route, Wire wire) {
    Context context = route.builder().remoteMemory(true).build();
    try (Pair pair =
        new Pair(
            context, builder -> builder.wire(wire).peerFailureDetection(wire == Wire.MANAGED))) {
      for (Region region : bothKinds(pair, 24)) {
        RemoteRegion remote = attach(pair, region);
        long high = 1L << 40;
        assertThat(await(remote.updateLong(0, ADD, high + 12))).isZero();
        assertThat(await(remote.updateLong(0, AND, ~4L))).isEqualTo(high + 12);
        assertThat(await(remote.updateLong(0, OR, 9))).isEqualTo(high + 8);
        assertThat(await(remote.updateLong(0, XOR, 3))).isEqualTo(high + 9);
        assertThat(await(remote.updateLong(0, SWAP, -5))).isEqualTo(high + 10);
        assertThat(await(remote.compareAndSwapLong(0, 0xfffffffbL, 1))).isEqualTo(-5);
        assertThat(await(remote.compareAndSwapLong(0, -5, high))).isEqualTo(-5);

        assertThat(await(remote.updateInt(12, ADD, -1))).isZero();
        assertThat(await(remote.updateInt(12, ADD, 13))).isEqualTo(-1);
        assertThat(await(remote.updateInt(12, AND, ~4))).isEqualTo(12);
        assertThat(await(remote.updateInt(12, OR, 9))).isEqualTo(8);
        assertThat(await(remote.updateInt(12, XOR, 3))).isEqualTo(9);
        assertThat(await(remote.updateInt(12, SWAP, -5))).isEqualTo(10);
        assertThat(await(remote.compareAndSwapInt(12, 4, 1))).isEqualTo(-5);
        assertThat(await(remote.compareAndSwapInt(12, -5, -7))).isEqualTo(-5);

        assertThat(region.segment().get(JAVA_LONG, 0)).isEqualTo(high);
        assertThat(region.segment().asSlice(8).toArray(JAVA_INT)).containsExactly(0, -7, 0, 0);
      }
    }
  }

  @Test
  void saysWhereThePlainWireHasNoAtomics() {
    try (Pair pair = pair(Route.SHARED_MEMORY, Wire.PLAIN)) {
      List<Region> regions = bothKinds(pair, 8);
      assertThat(await(attach(pair, regions.getFirst()).updateLong(0, ADD, 1))).isZero();
      RemoteRegion registered = attach(pair, regions.getLast());
      if (pair.context.ucxVersion().atLeast(1, 16)) {
        assertThatExceptionOfType(UnsupportedOperationException.class)
            .isThrownBy(() -> registered.updateLong(0, ADD, 1))
            .withMessageContaining("peerFailureDetection(false)");
      } else {
        assertThat(await(registered.updateLong(0, ADD, 1))).isZero();
      }
    }
  }

  @OnEveryPath
  void oneFlushCoversManyGets(Route route, Wire wire) {
    try (Pair pair = pair(route, wire)) {
      for (Region region : bothKinds(pair, 1_000_000)) {
        Bytes.fill(region.segment(), 3);
        RemoteRegion remote = attach(pair, region);
        MemorySegment copy = MemorySegment.ofArray(new byte[1_000_000]);
        for (int offset = 0; offset < 1_000_000; offset += 500) {
          remote.get(offset, copy.asSlice(offset, 500));
        }
        await(remote.flush());
        Bytes.check(copy, 1_000_000, 3);
      }
    }
  }

  @OnEveryPath
  void aFenceHoldsBackWhatFollows(Route route, Wire wire) {
    try (Pair pair = pair(route, wire)) {
      for (Region region : bothKinds(pair, SIZE)) {
        RemoteRegion remote = attach(pair, region);
        Bytes.fill(region.segment(), 1);
        // Without the fence the put overwrites the tail before the owner has sent it.
        MemorySegment before = MemorySegment.ofArray(new byte[SIZE]);
        remote.get(0, before);
        remote.fence();
        remote.put(SIZE - 8, MemorySegment.ofArray(new long[] {41}));
        remote.fence();
        remote.fence();
        if (wire == Wire.MANAGED) {
          remote.updateLong(SIZE - 8, ADD, 1);
          remote.fence();
        }
        long[] after = {0};
        await(remote.get(SIZE - 8, MemorySegment.ofArray(after)));
        assertThat(after).containsExactly(wire == Wire.MANAGED ? 42 : 41);
        Bytes.check(before, SIZE, 1);
      }
    }
  }

  @OnEveryPath
  void anOrderlyCloseLetsPutsAndGetsFinish(Route route, Wire wire) {
    try (Pair pair = pair(route, wire)) {
      Region region = pair.serverWorker.registerRegion(pair.context.newArena().allocate(SIZE));
      RemoteRegion remote = attach(pair, region);
      MemorySegment back = MemorySegment.ofArray(new byte[SIZE]);
      remote.put(0, Bytes.pattern(SIZE, 4));
      remote.fence();
      CompletableFuture<Void> get = remote.get(0, back);
      remote.fence();
      remote.put(0, Bytes.pattern(SIZE, 5));
      await(pair.client.closeAsync());
      Bytes.check(region.segment(), SIZE, 5);
      await(get);
      Bytes.check(back, SIZE, 4);
      await(remote.closed());
      await(region.closeAsync());
    }
  }

  @ParameterizedTest
  @EnumSource
  void theOwnersCloseOfEndpointOrRegionWaitsForWhatWasStarted(Route route) {
    try (Pair pair = pair(route, Wire.MANAGED)) {
      for (boolean endpoint : new boolean[] {false, true}) {
        MemorySegment memory = pair.context.newArena().allocate(SIZE);
        Region region = pair.serverWorker.registerRegion(memory);
        RemoteRegion remote = attach(pair, region);
        for (int seed = 0; seed <= 5; seed++) {
          remote.fence();
          remote.put(0, Bytes.pattern(SIZE, seed));
        }
        await(endpoint ? pair.server.closeAsync() : region.closeAsync());
        Bytes.check(memory, SIZE, 5);
        await(remote.closed());
        assertThat(failureOf(remote.put(0, Bytes.of("late"))))
            .isInstanceOf(endpoint ? EndpointClosedException.class : RegionClosedException.class);
        await(region.closeAsync());
      }
    }
  }

  @ParameterizedTest
  @EnumSource
  void aStaleOrForeignKeyReachesNothing(Route route) {
    try (Pair pair = pair(route, Wire.MANAGED)) {
      Region region = pair.serverWorker.allocateRegion(64);
      RemoteKey key = region.key();
      assertThat(failureOf(pair.server.attach(key))).isInstanceOf(RegionClosedException.class);
      region.close();
      assertThatIllegalStateException().isThrownBy(() -> region.segment().get(JAVA_LONG, 0));
      pair.serverWorker.allocateRegion(64);
      assertThat(failureOf(pair.client.attach(key)))
          .isInstanceOf(RegionClosedException.class)
          .hasMessageContaining("is closed");
    }
  }

  @ParameterizedTest
  @EnumSource
  void memoryIsGivenBackOnlyWhenNoPeerCanReachIt(Wire wire) {
    AtomicBoolean released = new AtomicBoolean();
    AtomicBoolean vouchedFor = new AtomicBoolean();
    try (Arena arena = Arena.ofShared();
        Pair pair = pair(Route.TCP, wire)) {
      Region region = lend(pair, arena.allocate(8, 8), released);
      RemoteRegion remote = attach(pair, region);
      remote.put(0, Bytes.of("lent"));
      await(remote.flush());
      Region other = lend(pair, arena.allocate(8, 8), vouchedFor);
      other.key();
      other.closeUnchecked();
      Waits.until("the other region is given back", vouchedFor::get);
      assertThat(released).isFalse();

      await(region.closeAsync());
      if (wire == Wire.PLAIN) {
        MemorySegment text = Bytes.of("    ");
        await(remote.get(0, text));
        assertThat(Bytes.text(text)).isEqualTo("lent");
        assertThat(released).isFalse();
        pair.serverWorker.close();
      }
      Waits.until("the region is given back", released::get);
    }
  }

  /** A region over memory whose loan has been closed, so that only the region keeps it. */
  static Region lend(Pair pair, MemorySegment memory, AtomicBoolean released) {
    try (Buffer loan = pair.context.borrow(memory, () -> released.set(true))) {
      return pair.serverWorker.registerRegion(loan.segment());
    }
  }

  @ParameterizedTest
  @EnumSource
  void servesAMappedFile(Route route, @TempDir Path folder) throws IOException {
    Path path = Files.writeString(folder.resolve("data"), "skip, then this");
    try (Pair pair = pair(route, Wire.MANAGED)) {
      Region readable;
      Region writable;
      try (FileChannel file = FileChannel.open(path, READ, WRITE)) {
        readable = pair.serverWorker.mapRegion(file, MapMode.READ_ONLY, 6, 9);
        writable = pair.serverWorker.mapRegion(file, MapMode.READ_WRITE, 11, 4);
      }
      RemoteRegion writer = attach(pair, writable);
      writer.put(0, Bytes.of("that"));
      await(writer.flush());
      RemoteRegion reader = attach(pair, readable);
      MemorySegment text = Bytes.of("         ");
      await(reader.get(0, text));
      assertThat(Bytes.text(text)).isEqualTo("then that");
      assertThatExceptionOfType(UnsupportedOperationException.class)
          .isThrownBy(() -> reader.put(0, text));
    }
    assertThat(path).hasContent("skip, then that");
    assertThat(Files.readString(Path.of("/proc/self/maps"))).doesNotContain(path.toString());
  }

  @Test
  void aFlushReportsAnEarlierFailureOnce() {
    Context context = Route.TCP.builder().remoteMemory(true).build();
    try (Pair pair = new Pair(context, builder -> builder.sendQueueLimit(1))) {
      RemoteRegion remote = attach(pair, pair.serverWorker.allocateRegion(SIZE));
      Waits.until(
          "a get is refused",
          () -> remote.get(0, Bytes.pattern(1000, 0)).isCompletedExceptionally());
      assertThat(failureOf(remote.flush())).isInstanceOf(BackPressureException.class);
      await(remote.flush());
      await(remote.get(0, Bytes.pattern(1000, 0)));
    }
  }

  @Test
  void aFlagBehindAFenceIsNotSetIfItsDataWasRefused() {
    Context context = Route.TCP.builder().remoteMemory(true).build();
    try (Pair pair = new Pair(context, builder -> builder.sendQueueLimit(1))) {
      Region region = pair.serverWorker.allocateRegion(SIZE);
      RemoteRegion remote = attach(pair, region);
      MemorySegment data = Bytes.pattern(SIZE - 8, 0);
      // Only a put that follows another closely finds the queue full.
      Waits.until(
          "a put is refused",
          () ->
              IntStream.range(0, 8).anyMatch(_ -> remote.put(8, data).isCompletedExceptionally()));
      remote.fence();
      Waits.until("all has ended", () -> pair.clientWorker.stats().pendingOperations() == 0);

      MemorySegment flag = MemorySegment.ofArray(new long[] {1});
      assertThat(failureOf(remote.put(0, flag))).isInstanceOf(BackPressureException.class);
      assertThat(failureOf(remote.flush())).isInstanceOf(BackPressureException.class);
      assertThat(region.segment().get(JAVA_LONG, 0)).isZero();

      await(remote.put(0, flag));
      await(remote.flush());
      assertThat(region.segment().get(JAVA_LONG, 0)).isOne();
    }
  }

  @Test
  void aClosedRegionGivesNoKey() {
    try (Pair pair = pair(Route.TCP, Wire.PLAIN)) {
      Region region = pair.serverWorker.allocateRegion(SIZE);
      CompletableFuture<Void> closed = region.closed();
      region.close();
      await(closed);
      assertThatIllegalStateException().isThrownBy(region::key).withMessageContaining("closed");
    }
  }

  @Test
  void refusesBadArgumentsAtTheCall() {
    try (Pair pair = pair(Route.TCP, Wire.MANAGED);
        Arena confined = Arena.ofConfined()) {
      Region region = pair.serverWorker.allocateRegion(16);
      RemoteRegion remote = attach(pair, region);
      MemorySegment eight = Bytes.pattern(8, 0);
      for (long offset : new long[] {-8, 9, 16, Long.MAX_VALUE - 7}) {
        assertThatIndexOutOfBoundsException().isThrownBy(() -> remote.get(offset, eight));
        assertThatIndexOutOfBoundsException().isThrownBy(() -> remote.put(offset, eight));
        assertThatIndexOutOfBoundsException().isThrownBy(() -> remote.updateLong(offset, ADD, 1));
      }
      assertThatIllegalArgumentException()
          .isThrownBy(() -> remote.updateLong(4, ADD, 1))
          .withMessageContaining("not aligned to 8");
      assertThatIllegalArgumentException().isThrownBy(() -> remote.get(0, confined.allocate(8)));
      assertThatIllegalArgumentException().isThrownBy(() -> pair.serverWorker.allocateRegion(0));
      assertThatIllegalArgumentException()
          .isThrownBy(() -> pair.serverWorker.registerRegion(confined.allocate(8)))
          .withMessageContaining("borrow");
      RemoteKey plain =
          pair.context.workerBuilder().wire(Wire.PLAIN).build().allocateRegion(16).key();
      RemoteKey raw = RemoteKey.ofRaw(plain.address(), 16, plain.raw());
      assertThatIllegalArgumentException().isThrownBy(() -> pair.client.attach(raw));
      RemoteRegion reader = await(pair.client.attach(region.key().asReadOnly()));
      assertThatExceptionOfType(UnsupportedOperationException.class)
          .isThrownBy(() -> reader.compareAndSwapInt(0, 0, 1));
      remote.close();
      assertThatIllegalStateException().isThrownBy(() -> remote.get(0, eight));
      await(reader.get(0, eight));
      pair.awaitIdle();
    }
  }

  @OnEveryPath
  void isOptInAndTalksToPeersThatLackIt(Route route, Wire wire) {
    try (Pair without = new Pair(route, wire);
        Pair with = pair(route, wire)) {
      RemoteKey key = with.serverWorker.allocateRegion(8).key();
      assertThatExceptionOfType(UnsupportedOperationException.class)
          .isThrownBy(() -> without.serverWorker.allocateRegion(8))
          .withMessageContaining("remoteMemory(true)");
      assertThatExceptionOfType(UnsupportedOperationException.class)
          .isThrownBy(() -> without.client.attach(key));
      for (Pair[] sides : new Pair[][] {{with, without}, {without, with}}) {
        Endpoint client = await(sides[0].clientWorker.connect(sides[1].listener.localAddress()));
        client.send(1, Bytes.pattern(SIZE, 2));
        try (Buffer message = await(sides[1].nextAccepted().receive(1))) {
          Bytes.check(message.segment(), SIZE, 2);
        }
        assertThat(client.transports().getFirst())
            .isEqualTo(without.client.transports().getFirst());
        await(client.closeAsync());
      }
    }
  }
}
