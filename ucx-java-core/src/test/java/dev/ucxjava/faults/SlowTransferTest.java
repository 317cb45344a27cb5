package dev.ucxjava.faults;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.Link;
import dev.ucxjava.PollHandler;
import dev.ucxjava.Poller;
import dev.ucxjava.UcxException;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Route;
import dev.ucxjava.testing.Waits;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Two pollers, polled so rarely that the sender's heartbeats wait long behind its messages. */
class SlowTransferTest implements PollHandler {
  private static final Duration TIMEOUT = Duration.ofMillis(600);
  private static final int BYTES = 32 << 20;

  private final List<Link> links = new ArrayList<>();
  private long received;
  private long begun;

  @ParameterizedTest
  @ValueSource(ints = {BYTES, 1 << 20})
  void aTransferThatOutlastsThePeerTimeoutIsASignOfLife(int size) {
    try (var context = Route.SHARED_MEMORY.builder().option("RNDV_THRESH", "64k").build();
        Arena arena = context.newArena()) {
      MemorySegment from = Bytes.fill(arena.allocate(BYTES), 1);
      MemorySegment into = arena.allocate(BYTES);
      var builder = context.workerBuilder().receiveWindow(Long.MAX_VALUE);
      Poller sender = builder.buildPoller();
      Poller receiver = builder.peerTimeout(TIMEOUT).closeTimeout(TIMEOUT).buildPoller();
      Link link = sender.connect(receiver.listen(Pair.ANY_PORT).localAddress());
      Waits.until(
          "both have opened",
          () -> sender.poll(this) + receiver.poll(this) == 0 && links.size() == 2);
      for (long offset = 0; offset < BYTES; offset += size) {
        receiver.receive(1, into, offset, size, 0);
        assertThat(link.send(1, from, offset, size, 0)).isTrue();
      }

      long start = System.nanoTime();
      Waits.until("all has arrived", () -> creep(sender, receiver, into));

      assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(TIMEOUT);
      Bytes.check(into, BYTES, 1);
      links.forEach(Link::abort);
    }
  }

  @Override
  public void onConnected(Link link) {
    links.add(link);
  }

  @Override
  public void onReceived(Link link, long token, long tag, long size) {
    received += size;
  }

  @Override
  public void onFailed(Link link, long token, UcxException failure) {
    throw failure;
  }

  /** Polls once, and pauses for each further mebibyte that has begun to arrive. */
  private boolean creep(Poller sender, Poller receiver, MemorySegment into) {
    sender.poll(this);
    receiver.poll(this);
    for (; begun < BYTES && into.get(JAVA_LONG, begun + Long.BYTES) != 0; begun += 1 << 20) {
      LockSupport.parkNanos(35_000_000);
    }
    return received == BYTES;
  }
}
