package dev.ucxjava;

import static dev.ucxjava.testing.Waits.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Route;
import dev.ucxjava.testing.Waits;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Bursts that fill UCX's queue, as their receiver is a poller that the test holds still. */
class BurstTest implements PollHandler {
  private static final int COUNT = 6000;
  private static final int TAGS = 3;

  private final List<Link> links = new ArrayList<>();
  private int received;
  private Context context;
  private Poller poller;

  @AfterEach
  void close() {
    context.close();
  }

  @ParameterizedTest
  @CsvSource({"SHARED_MEMORY,true", "SHARED_MEMORY,false", "TCP,true", "TCP,false"})
  void shortAndLongMessagesOfTwoSendersKeepTheirOrderThroughAClose(Route route, boolean posted) {
    open(route);
    List<Endpoint> senders = List.of(connect(), connect());
    int[] sizes =
        new Random(1).ints(COUNT, 0, 100).map(n -> n < 98 ? n : n == 98 ? 300 : 20_000).toArray();
    MemorySegment[] targets = new MemorySegment[COUNT];
    Runnable post =
        () -> {
          for (int i = 0; i < COUNT; i++) {
            targets[i] = MemorySegment.ofArray(new byte[sizes[i]]);
            links.get(i % 2).receive(i % TAGS, targets[i], 0, sizes[i], i);
          }
        };
    if (posted) {
      post.run();
    }
    for (int i = 0; i < COUNT; i++) {
      senders.get(i % 2).send(i % TAGS, Bytes.pattern(sizes[i], i));
    }
    List<CompletableFuture<Void>> closes = senders.stream().map(Endpoint::closeAsync).toList();
    if (!posted) {
      pollUntil(() -> poller.stats().traffic().messagesReceived() == COUNT);
      post.run();
    }
    pollUntil(() -> received == COUNT && closes.stream().allMatch(CompletableFuture::isDone));

    closes.forEach(Waits::await);
    for (int i = 0; i < COUNT; i++) {
      Bytes.check(targets[i], sizes[i], i);
    }
    assertThat(poller.stats().pooledBytesInUse()).isZero();
  }

  @Test
  void theLastOfABurstArrivesThoughItsSenderDoesNoMore() {
    // More than UCX's queue holds, and fewer than would make the sender wait.
    int count = 1000;
    Endpoint sender = senderOfBurst(count);

    pollUntil(() -> poller.stats().heldMessages() == count);
    assertThat(sender.traffic().messagesSent()).isEqualTo(count);
  }

  @Test
  void aFlushWaitsForABurstAndAnAbortGivesItsMemoryBack() {
    Endpoint sender = senderOfBurst(COUNT);
    assertThat(sender.send(1, Bytes.pattern(8, 0))).as("a send behind so many").isNotDone();
    CompletableFuture<Void> flushed = sender.flush();
    assertThat(flushed).isNotDone();

    sender.abort();
    pollUntil(() -> flushed.isDone() && sender.worker().stats().pooledBytesInUse() == 0);
  }

  @Test
  void aReceiverThatAbortsInTheMiddleOfABurstServesTheNextPeer() {
    Endpoint sender = senderOfBurst(COUNT);
    // Past the 256 that UCX's queue took one by one.
    Waits.until(
        "part of the burst has come",
        () -> poller.poll(this) > 0 && poller.stats().heldMessages() > 300);
    links.getFirst().abort();

    CompletableFuture<Void> end = sender.closed();
    pollUntil(() -> end.isDone() && poller.stats().heldMessages() == 0);
    assertThat(Waits.failureOf(end)).isInstanceOf(PeerFailedException.class);
    connect().send(1, Bytes.pattern(8, 0));
    pollUntil(() -> links.getLast().probe(1) == 8);
  }

  private Endpoint senderOfBurst(int count) {
    open(Route.SHARED_MEMORY);
    Endpoint sender = connect();
    for (int i = 0; i < count; i++) {
      sender.send(1, Bytes.pattern(8, i));
    }
    return sender;
  }

  private void open(Route route) {
    context = route.context();
    poller = context.newPoller();
  }

  private Endpoint connect() {
    int known = links.size();
    var connecting = context.newWorker().connect(poller.listen(Pair.ANY_PORT).localAddress());
    pollUntil(() -> connecting.isDone() && links.size() > known);
    return await(connecting);
  }

  private void pollUntil(BooleanSupplier condition) {
    Waits.until(
        "the poller has got that far",
        () -> {
          for (int i = 0; i < 256; i++) {
            poller.poll(this);
          }
          return condition.getAsBoolean();
        });
  }

  @Override
  public void onConnected(Link link) {
    links.add(link);
  }

  @Override
  public void onReceived(Link link, long token, long tag, long size) {
    received++;
  }

  @Override
  public void onFailed(Link link, long token, UcxException failure) {
    throw failure;
  }
}
