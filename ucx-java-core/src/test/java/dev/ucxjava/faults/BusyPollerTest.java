package dev.ucxjava.faults;

import static dev.ucxjava.testing.Waits.await;
import static java.lang.foreign.MemorySegment.NULL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.Context;
import dev.ucxjava.Endpoint;
import dev.ucxjava.Link;
import dev.ucxjava.PeerFailedException;
import dev.ucxjava.PollHandler;
import dev.ucxjava.Poller;
import dev.ucxjava.UcxException;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Route;
import dev.ucxjava.testing.Waits;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** An event loop that finds a message of one peer's at every poll. */
class BusyPollerTest implements PollHandler {
  private static final int MOST_POLLS = 500;

  private final List<Long> received = new ArrayList<>();
  private final List<UcxException> ends = new ArrayList<>();

  @ParameterizedTest
  @EnumSource(names = {"SHARED_MEMORY", "SOCKET"})
  void hearsOfAnotherPeersEndAndOfARefusedConnect(Route route) {
    try (Context context = route.context();
        Poller poller = context.newPoller()) {
      InetSocketAddress address = poller.listen(Pair.ANY_PORT).localAddress();
      var closed = poller.listen(Pair.ANY_PORT);
      closed.close();
      Endpoint talker = connect(context, poller, address);
      Endpoint quitter = connect(context, poller, address);

      await(quitter.send(7, NULL));
      quitter.abort();
      poller.connect(closed.localAddress());
      for (int polls = 0; polls < MOST_POLLS && ends.size() < 2; polls++) {
        await(talker.send(1, NULL));
        LockSupport.parkNanos(1_000_000);
        poller.poll(this);
      }

      assertThat(ends).hasSize(2).anyMatch(PeerFailedException.class::isInstance);
      assertThat(received).contains(7L);
      talker.abort();
    }
  }

  @Override
  public void onUnmatched(Link link, long tag, long size) {
    received.add(tag);
  }

  @Override
  public void onClosed(Link link, UcxException failure) {
    ends.add(failure);
  }

  @Override
  public void onFailed(Link link, long token, UcxException failure) {
    throw failure;
  }

  private Endpoint connect(Context context, Poller poller, InetSocketAddress address) {
    var connected = context.newWorker().connect(address);
    Waits.until("it has connected", () -> poller.poll(this) == 0 && connected.isDone());
    return await(connected);
  }
}
