package dev.ucxjava.rdma;

import static dev.ucxjava.testing.Waits.await;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.ucxjava.Buffer;
import dev.ucxjava.Delivery;
import dev.ucxjava.EndpointClosedException;
import dev.ucxjava.FrameList;
import dev.ucxjava.Region;
import dev.ucxjava.RemoteRegion;
import dev.ucxjava.UcxException;
import dev.ucxjava.Wire;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.Waits;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** UCX registers all memory for writing, which the kernel refuses for a read-only mapping. */
class UnregistrableMemoryTest {
  private static final int SIZE = (1 << 20) + 13;
  private static final int[] SIZES = {1, 300, 8191, 8192, 70_000, SIZE};
  private static final MemorySegment EXPECTED = Bytes.pattern(SIZE, 1);
  private static final MemorySegment HEADER = Bytes.of("header");

  private static Path file;
  private static MemorySegment mapping;

  @BeforeAll
  static void mapAFile(@TempDir Path folder) throws IOException {
    file = Files.write(folder.resolve("data"), EXPECTED.toArray(JAVA_BYTE));
    try (FileChannel channel = FileChannel.open(file)) {
      mapping = channel.map(MapMode.READ_ONLY, 0, SIZE, Arena.global());
    }
  }

  @ParameterizedTest
  @CsvSource({"MANAGED,false", "MANAGED,true", "PLAIN,false"})
  void travelsInEveryWay(Wire wire, boolean claimsToBeWritable) {
    AtomicBoolean released = new AtomicBoolean();
    try (RdmaPair pair = connect(wire)) {
      MemorySegment lent = claimsToBeWritable ? disguised() : mapping;
      Region region = pair.serverWorker.allocateRegion(SIZE);
      RemoteRegion remote = await(pair.client.attach(region.key()));
      try (Buffer loan = pair.context.borrow(lent, () -> released.set(true))) {
        for (int size : SIZES) {
          MemorySegment data = loan.segment().asSlice(0, size);
          sendByTag(pair, data);
          sendAsActiveMessages(pair, data);
          sendInStreamAndFrames(pair, data);
          put(remote, region, data);
          if (wire == Wire.MANAGED) {
            sendAsRequestAndReply(pair, data);
          }
        }
      }
      pair.assertCarried(10L * SIZE);
      Waits.until("the loan is given back", released::get);
      Waits.until("no copy is left", () -> pair.clientWorker.stats().pooledBytesInUse() == 0);
    }
  }

  @Test
  void lentMemoryIsCopiedOnlyIfItCannotBeRegistered() {
    try (RdmaPair pair = connect(Wire.MANAGED);
        Buffer from = pair.context.borrow(Arena.global().allocate(SIZE), () -> {});
        Buffer into = pair.context.borrow(Arena.global().allocate(SIZE), () -> {});
        Buffer readOnly = pair.context.borrow(mapping, () -> {})) {
      var sent = pair.client.send(1, from.segment().copyFrom(EXPECTED));
      await(pair.server.receive(1, into.segment()));
      await(sent);
      check(into.segment(), SIZE);
      RemoteRegion remote = await(pair.client.attach(pair.serverWorker.allocateRegion(SIZE).key()));
      remote.put(0, from.segment());
      await(remote.flush());
      await(remote.get(0, into.segment().fill((byte) 0)));
      check(into.segment(), SIZE);
      assertThat(pair.clientWorker.stats().bytesCopied()).isZero();

      pair.client.send(1, readOnly.segment());
      await(pair.server.receive(1, into.segment().fill((byte) 0)));
      check(into.segment(), SIZE);
      assertThat(pair.clientWorker.stats().bytesCopied()).isEqualTo(SIZE);

      // Too short to be worth registering, so it goes by way of the pool.
      await(remote.get(0, into.segment().fill((byte) 0).asSlice(0, 5000)));
      check(into.segment().asSlice(0, 5000), 5000);
      pair.assertCarried(4L * SIZE);
    }
  }

  @Test
  void anAbortEndsUnfinishedSendsAndGivesTheirLoansBack() {
    AtomicInteger open = new AtomicInteger(2);
    try (RdmaPair pair = connect(Wire.MANAGED)) {
      sendByTag(pair, EXPECTED.asSlice(0, 70_000));
      pair.assertCarried(70_000);
      List<CompletableFuture<Void>> sends = new ArrayList<>();
      for (MemorySegment lent : List.of(mapping, Arena.global().allocate(SIZE))) {
        try (Buffer loan = pair.context.borrow(lent, open::decrementAndGet)) {
          sends.add(pair.client.sendSync(sends.size(), loan.segment()));
        }
      }
      Waits.until("both are announced", () -> pair.serverWorker.stats().heldMessages() == 2);
      pair.client.abort();
      for (CompletableFuture<Void> send : sends) {
        assertThat(Waits.failureOf(send)).isInstanceOf(EndpointClosedException.class);
      }
      Waits.until("the loans are given back", () -> open.get() == 0);
    }
  }

  @Test
  void aReadOnlyRegionIsACopyOnlyIfItsPagesAreReadOnly() throws IOException {
    try (RdmaPair pair = connect(Wire.MANAGED);
        FileChannel channel = FileChannel.open(file);
        Buffer loan = pair.context.borrow(mapping, () -> {});
        Buffer own = pair.context.allocate(SIZE)) {
      List<Region> regions =
          List.of(
              pair.serverWorker.mapRegion(channel, MapMode.READ_ONLY, 0, SIZE),
              pair.serverWorker.registerRegion(loan.segment()),
              pair.serverWorker.registerRegion(own.segment().fill((byte) 0).asReadOnly()));
      own.segment().copyFrom(EXPECTED);
      for (Region region : regions) {
        RemoteRegion remote = await(pair.client.attach(region.key()));
        MemorySegment got = MemorySegment.ofArray(new byte[SIZE]);
        await(remote.get(0, got));
        check(got, SIZE);
        assertThat(region.segment().isReadOnly()).isTrue();
        assertThatExceptionOfType(UnsupportedOperationException.class)
            .isThrownBy(() -> remote.put(0, got));
        sendByTag(pair, region.segment());
        await(region.closeAsync());
      }
      pair.assertCarried(12L * SIZE);
    }
  }

  @Test
  void aWritableRegionThatCannotBeRegisteredNamesTheCause() {
    try (RdmaPair pair = connect(Wire.MANAGED);
        Buffer loan = pair.context.borrow(disguised(), () -> {})) {
      assertThatExceptionOfType(UcxException.class)
          .isThrownBy(() -> pair.serverWorker.registerRegion(loan.segment()))
          .withMessageContainingAll("Bad address", "read-only", "ulimit -l");
    }
  }

  private static RdmaPair connect(Wire wire) {
    return new RdmaPair(Rig.context().remoteMemory(true), wire, Meeting.RDMA_LISTENER);
  }

  private static void sendByTag(RdmaPair pair, MemorySegment data) {
    long size = data.byteSize();
    List<MemorySegment> pieces =
        List.of(EXPECTED.asSlice(0, size / 3), data.asSlice(size / 3, 0), data.asSlice(size / 3));
    List<CompletableFuture<Void>> sends =
        List.of(
            pair.client.send(1, data),
            pair.client.sendSync(1, data),
            pair.client.scatterGather().send(1, pieces));
    for (CompletableFuture<Void> send : sends) {
      check(await(pair.server.receive(1)), size);
      await(send);
    }
  }

  private static void sendAsActiveMessages(RdmaPair pair, MemorySegment data) {
    for (Delivery delivery : List.of(Delivery.AUTOMATIC, Delivery.EAGER, Delivery.RENDEZVOUS)) {
      CompletableFuture<Buffer> body = new CompletableFuture<>();
      try (var _ = pair.serverWorker.onMessage(2, m -> m.receive().thenAccept(body::complete))) {
        await(pair.client.sendMessage(2, HEADER, data, delivery));
        check(await(body), data.byteSize());
      }
    }
  }

  private static void sendAsRequestAndReply(RdmaPair pair, MemorySegment data) {
    CompletableFuture<Buffer> body = new CompletableFuture<>();
    try (var _ =
        pair.serverWorker.onMessage(
            3, m -> m.receive().thenAccept(body::complete).thenCompose(_ -> m.reply(data)))) {
      check(await(pair.client.request(3, HEADER, data)), data.byteSize());
      check(await(body), data.byteSize());
    }
  }

  private static void sendInStreamAndFrames(RdmaPair pair, MemorySegment data) {
    MemorySegment streamed = MemorySegment.ofArray(new byte[(int) data.byteSize()]);
    CompletableFuture<Void> written = pair.client.stream().send(data);
    await(pair.server.stream().receiveAll(streamed));
    await(written);
    check(streamed, data.byteSize());

    CompletableFuture<Void> framed = pair.client.frames().send(4, List.of(data, data));
    try (FrameList frames = await(pair.server.frames().receive(4))) {
      assertThat(frames.segments()).hasSize(2).allSatisfy(frame -> check(frame, data.byteSize()));
    }
    await(framed);
  }

  private static void put(RemoteRegion remote, Region region, MemorySegment data) {
    MemorySegment target = region.segment().asSlice(0, data.byteSize()).fill((byte) 0);
    await(remote.put(0, data));
    await(remote.flush());
    check(target, data.byteSize());
  }

  /** The read-only mapping as a library that hands out raw addresses would give it. */
  @SuppressWarnings("restricted")
  private static MemorySegment disguised() {
    return MemorySegment.ofAddress(mapping.address()).reinterpret(SIZE);
  }

  private static void check(Buffer received, long size) {
    try (received) {
      check(received.segment(), size);
    }
  }

  private static void check(MemorySegment received, long size) {
    assertThat(received.mismatch(EXPECTED.asSlice(0, size))).as("%d bytes", size).isEqualTo(-1);
  }
}
