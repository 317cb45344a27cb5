package dev.ucxjava.internal.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ucxjava.UcxException;
import dev.ucxjava.internal.bindings.ucp.ucp_dt_iov;
import dev.ucxjava.internal.os.NativeMemory;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.Waits;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ScatteredTest {
  private final Payloads payloads = new Payloads(new BufferPool(1L << 40), Set.of());
  private final Arena arena = HostArena.open();

  @AfterEach
  void close() {
    arena.close();
    payloads.pool().close();
  }

  @Test
  void ourMemoryIsSentInPlaceAndNeighboursOnTheHeapShareOneCopy() {
    MemorySegment own = arena.allocate(3).copyFrom(Bytes.of("def"));
    Scattered list =
        Scattered.forSending(
            payloads,
            List.of(Bytes.of("a"), arena.allocate(0), Bytes.of("bc"), own, Bytes.of("g")));

    assertThat(entriesOf(list)).map(Bytes::text).containsExactly("abc", "def", "g");
    assertThat(entriesOf(list).get(1).address()).isEqualTo(own.address());
    assertThat(list.size()).isEqualTo(7);
    assertThat(list.copiedBytes(MemorySegment.NULL)).isEqualTo(2 * 64);
    list.release();
    assertThat(payloads.pool().bytesInUse()).isZero();
  }

  @Test
  void emptySegmentsGiveNoEntry() {
    Scattered list = Scattered.forSending(payloads, List.of(Bytes.of(""), arena.allocate(0)));

    assertThat(entriesOf(list)).isEmpty();
    assertThat(list.size()).isZero();
    list.release();
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2, 3, 5, 6, 7, 8, 9, 10})
  void aMessageFillsTheSegmentsInOrderAndNoFurther(int size) {
    MemorySegment own = arena.allocate(2).copyFrom(Bytes.of("--"));
    List<MemorySegment> segments =
        List.of(Bytes.of("--"), Bytes.of("---"), own, Bytes.of("-"), Bytes.of("--"));
    Scattered list = Scattered.forReceiving(payloads, segments);
    String message = "0123456789".substring(0, size);
    receive(list, Bytes.of(message));
    list.copyOut(size);
    list.release();

    assertThat(String.join("", segments.stream().map(Bytes::text).toList()))
        .isEqualTo(message + "-".repeat(10 - size));
  }

  @Test
  void anArenaThatIsClosedInFlightIsNoticedAndKeptToTheEnd() {
    Scattered list = Scattered.forReceiving(payloads, List.of(Bytes.of("-"), arena.allocate(8)));
    assertThat(list.isClosed()).isFalse();

    arena.close();
    assertThat(list.isClosed()).isTrue();
    assertThat(MemoryOwners.isRegistered(arena.scope())).isTrue();
    list.release();
    assertThat(MemoryOwners.isRegistered(arena.scope())).isFalse();
  }

  @Test
  void aMessageForAForeignArenaThatWasClosedIsReportedLost() {
    Scattered list;
    try (Arena foreign = Arena.ofShared()) {
      list = Scattered.forReceiving(payloads, List.of(foreign.allocate(8)));
    }

    assertThatThrownBy(() -> list.copyOut(8))
        .isInstanceOf(UcxException.class)
        .hasMessageContaining("lost");
    list.release();
  }

  @Test
  void underALockBlocksGoBackAtOnceAndALenderHearsLater() {
    AtomicInteger returns = new AtomicInteger();
    MemorySegment lent = Arena.ofAuto().allocate(8);
    Loan loan = Loan.of(lent, returns::incrementAndGet);
    Scattered list = Scattered.forSending(payloads, List.of(lent, Bytes.of("copied")));
    loan.end();
    List<Runnable> later = new ArrayList<>();
    list.release(later::add);

    assertThat(payloads.pool().bytesInUse()).isZero();
    assertThat(returns).hasValue(0);
    later.forEach(Runnable::run);
    assertThat(returns).hasValue(1);
  }

  @Test
  void lendersThatThrowLeaveNothingRetained() {
    RuntimeException first = new IllegalStateException("first");
    RuntimeException second = new IllegalStateException("second");
    List<MemorySegment> segments = new ArrayList<>();
    List<Loan> loans = new ArrayList<>();
    for (RuntimeException thrown : List.of(first, second, first)) {
      segments.add(Arena.ofAuto().allocate(8));
      loans.add(
          Loan.of(
              segments.getLast(),
              () -> {
                throw thrown;
              }));
    }
    segments.addAll(List.of(Bytes.of("copied"), arena.allocate(8)));
    Scattered list = Scattered.forSending(payloads, segments);
    loans.forEach(Loan::end);

    assertThatThrownBy(list::release).isSameAs(first);
    assertThat(first.getSuppressed()).containsExactly(second);
    assertNothingIsRetained();
  }

  @Test
  void aRefusedSegmentLeavesNothingRetained() {
    List<MemorySegment> segments =
        List.of(Bytes.of("-"), arena.allocate(8), Bytes.of("-").asReadOnly());

    assertThatIllegalArgumentException()
        .isThrownBy(() -> Scattered.forReceiving(payloads, segments))
        .withMessageContaining("read-only");
    assertNothingIsRetained();
  }

  @Test
  void aCopyThatFailsLeavesNothingRetained() {
    MemorySegment ofAnotherThread =
        Waits.await(
            CompletableFuture.supplyAsync(
                () -> NativeMemory.view(arena.allocate(8).address(), 8, Arena.ofConfined()),
                Thread.ofPlatform()::start));
    List<MemorySegment> segments = List.of(ofAnotherThread, arena.allocate(8));

    assertThatThrownBy(() -> Scattered.forSending(payloads, segments))
        .isInstanceOf(WrongThreadException.class);
    assertNothingIsRetained();
  }

  @Test
  void deviceMemoryIsRefusedAndLetGo() {
    MemorySegment onDevice = Arena.ofAuto().allocate(8);
    CountingOwner device = new CountingOwner(MemoryKind.CUDA);
    MemoryOwners.register(onDevice.scope(), device);
    try {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> Scattered.forSending(payloads, List.of(onDevice)))
          .withMessageContaining("for host memory");
    } finally {
      MemoryOwners.unregister(onDevice.scope());
    }
    device.release();
    assertThat(device.frees()).isOne();
  }

  private void assertNothingIsRetained() {
    arena.close();
    assertThat(MemoryOwners.isRegistered(arena.scope())).isFalse();
    assertThat(payloads.pool().bytesInUse()).isZero();
  }

  /** Plays UCX's part. */
  private static void receive(Scattered list, MemorySegment message) {
    MemorySegment rest = message;
    for (MemorySegment entry : entriesOf(list)) {
      long length = Math.min(entry.byteSize(), rest.byteSize());
      entry.copyFrom(rest.asSlice(0, length));
      rest = rest.asSlice(length);
    }
  }

  /** The buffers that UCX would be given. */
  private static List<MemorySegment> entriesOf(Scattered list) {
    long bytes = list.count(list.size()) * ucp_dt_iov.sizeof();
    return NativeMemory.view(list.addressOf(MemorySegment.NULL, 0), bytes, Arena.global())
        .elements(ucp_dt_iov.layout())
        .map(entry -> ucp_dt_iov.buffer(entry).reinterpret(ucp_dt_iov.length(entry)))
        .toList();
  }
}
