package dev.ucxjava;

import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static java.lang.foreign.MemorySegment.NULL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.OnEveryPath;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Route;
import dev.ucxjava.testing.Waits;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A poller on the test's thread, with a worker as its peer. */
class PollerTest implements PollHandler {
  private final List<String> events = new ArrayList<>();
  private Consumer<PolledMessage> onMessage = message -> {};
  private Context context;
  private Poller poller;
  private Worker worker;
  private Endpoint peer;
  private Link link;

  private void connect(Route route, Wire wire) {
    context = route.context();
    poller = context.workerBuilder().wire(wire).buildPoller();
    worker = context.workerBuilder().wire(wire).receiveWindow(1 << 20).build();
    Listener listener = poller.listen(Pair.ANY_PORT);
    CompletableFuture<Endpoint> connecting = worker.connect(listener.localAddress());
    pollUntil(() -> link != null && connecting.isDone());
    peer = await(connecting);
    assertThat(link.listener()).contains(listener);
  }

  @AfterEach
  void close() {
    poller.close();
    context.close();
  }

  @OnEveryPath
  void operationsEndWithTheirTokens(Route route, Wire wire) {
    connect(route, wire);
    try (Arena arena = context.newArena()) {
      for (int size : TagMessagingTest.SIZES) {
        MemorySegment memory =
            size % 2 == 0 ? arena.allocate(size + 16) : Bytes.pattern(size + 16, 0);
        link.receive(1, memory, 16, size, 41);
        peer.send(1, Bytes.pattern(size, size));
        expect("received 41 tag 1 size " + size);
        CompletableFuture<Buffer> echo = peer.receive(2);
        pollUntil(() -> link.send(2, memory, 16, size, 42));
        expect("sent 42");
        pollUntil(echo::isDone);
        try (Buffer echoed = await(echo)) {
          Bytes.check(echoed.segment(), size, size);
        }
      }
    }
  }

  @Test
  void anUnmatchedMessageIsAnnouncedAndProbed() {
    connect(Route.SHARED_MEMORY, Wire.MANAGED);
    link.receive(1, NULL, 0, 0, 7);
    assertThat(link.cancel(7)).isTrue();
    assertThat(link.probe(1)).isEqualTo(-1);
    peer.send(1, Bytes.of("hello"));
    expect("unmatched tag 1 size 5");
    assertThat(link.probe(1)).isEqualTo(5);
    poller.receive(TagFilter.ANY, Bytes.of("tiny"), 0, 4, 8);
    expect("failed 8 MessageTruncatedException");
  }

  @Test
  void backPressureIsAReturnValue() {
    connect(Route.SHARED_MEMORY, Wire.MANAGED);
    MemorySegment data = Bytes.pattern(100_000, 0);
    int accepted = 0;
    while (accepted < 100 && link.send(1, data, 0, 100_000, 0)) {
      accepted++;
    }
    assertThat(accepted).isEqualTo(11);
    for (int i = 0; i < accepted; i++) {
      peer.receive(1).thenAccept(Buffer::close);
    }
    expect("writable");
    assertThat(link.send(1, data, 0, 8, 0)).isTrue();
  }

  @Test
  void requestsAreAnsweredOrRejected() {
    connect(Route.SHARED_MEMORY, Wire.MANAGED);
    poller.acceptMessages(4);
    MemorySegment memory = Bytes.of("......");
    long[] ticket = new long[1];
    onMessage =
        message -> {
          message.copyHeader(memory, 0);
          message.receiveInto(memory, 2, 5);
          ticket[0] = message.ticket();
        };
    CompletableFuture<Buffer> reply = peer.request(4, Bytes.of("ab"), Bytes.of("cdef"));
    expect("received 5 tag 4 size 4");
    assertThat(link.reply(ticket[0], memory, 0, 6, 6)).isTrue();
    assertThat(Bytes.text(await(reply).segment())).isEqualTo("abcdef");

    onMessage = message -> {};
    CompletableFuture<Buffer> ignored = peer.request(4, NULL, NULL);
    pollUntil(ignored::isDone);
    assertThat(failureOf(ignored)).isInstanceOf(MessageRejectedException.class);
  }

  @Test
  void messagesWaitWhileTheirIdIsNotAccepted() {
    connect(Route.SHARED_MEMORY, Wire.MANAGED);
    Registration first = poller.acceptMessages(4);
    assertThatThrownBy(() -> poller.acceptMessages(4)).hasMessageContaining("accepted already");
    first.close();
    Link[] sender = new Link[1];
    onMessage = message -> sender[0] = message.sender();
    peer.sendMessage(4, NULL, NULL);
    pollUntil(() -> poller.stats().heldMessages() == 1);
    assertThat(sender[0]).isNull();

    poller.acceptMessages(4);
    first.close();
    CompletableFuture<Void> next = peer.sendMessage(4, NULL, NULL, Delivery.CONFIRMED);
    pollUntil(next::isDone);
    await(next);
    assertThat(sender[0]).isSameAs(link);
    assertThat(poller.stats().heldMessages()).isZero();
  }

  @Test
  void aClosedLinkIsNotReportedWritable() {
    connect(Route.SHARED_MEMORY, Wire.MANAGED);
    for (int i = 0; i < 2; i++) {
      assertThat(link.send(1, Bytes.pattern(600_000, 0), 0, 600_000, 0)).isTrue();
    }
    assertThat(link.send(1, NULL, 0, 0, 0)).isFalse();
    link.close();
    peer.receive(1).thenAccept(Buffer::close);
    peer.receive(1).thenAccept(Buffer::close);

    pollUntil(() -> events.contains("closed in order"));
    assertThat(events).doesNotContain("writable");
  }

  @Test
  void closingTheContextDrivesThisThreadsPollersTogether() {
    connect(Route.SHARED_MEMORY, Wire.MANAGED);
    // With several pairs, some worker comes before its poller in whatever order the context takes.
    List<CompletableFuture<Void>> ends = new ArrayList<>(List.of(peer.closed()));
    for (int i = 0; i < 8; i++) {
      InetSocketAddress address = poller.listen(Pair.ANY_PORT).localAddress();
      CompletableFuture<Endpoint> connecting = context.newWorker().connect(address);
      pollUntil(connecting::isDone);
      ends.add(await(connecting).closed());
    }

    context.close();
    ends.forEach(Waits::await);
  }

  @Test
  void rareCallsOfProgressKeepDeadlinesAfterABurst() throws Exception {
    connect(Route.SHARED_MEMORY, Wire.MANAGED);
    try (var mute = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      poller.connect(
          (InetSocketAddress) mute.getLocalSocketAddress(), null, Duration.ofMillis(500));
      for (int i = 0; i < 1000; i++) {
        poller.poll(this);
      }
      Thread.sleep(600);
      poller.progress();
      assertThat(poller.stats().endpoints()).isOne();
    }
  }

  @Test
  void closesAndFailuresAreReported() {
    connect(Route.SHARED_MEMORY, Wire.MANAGED);
    link.receive(1, NULL, 0, 0, 3);
    CompletableFuture<Void> closing = peer.closeAsync();
    expect("failed 3 EndpointClosedException");
    expect("closed in order");
    await(closing);

    Listener gone = worker.listen(Pair.ANY_PORT, accepted -> {});
    gone.close();
    poller.connect(gone.localAddress());
    expect("closed by ConnectFailedException");
  }

  @Test
  void otherThreadsMayOnlyWakeAndClose() {
    connect(Route.SHARED_MEMORY, Wire.MANAGED);
    assertThat(failureOf(CompletableFuture.runAsync(() -> poller.poll(this))))
        .isInstanceOf(WrongThreadException.class);
    CompletableFuture.delayedExecutor(20, TimeUnit.MILLISECONDS).execute(poller::wakeUp);
    assertThat(poller.await(1, TimeUnit.DAYS)).isFalse();
    await(CompletableFuture.runAsync(poller::close));
    assertThatThrownBy(() -> poller.poll(this)).hasMessageContaining("poller is closed");
    await(peer.closed());
  }

  @Test
  void theDataPathMakesNoGarbage() {
    connect(Route.SHARED_MEMORY, Wire.MANAGED);
    try (Poller other = context.newPoller();
        Arena arena = context.newArena()) {
      Counter counter = new Counter();
      Link dialled = other.connect(poller.listen(Pair.ANY_PORT).localAddress());
      link = null;
      pollUntil(() -> other.poll(counter) >= 0 && link != null && counter.connected);
      MemorySegment memory = arena.allocate(2048);
      ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
      int rounds = 200_000;
      long least = Long.MAX_VALUE;
      // Until the JIT has compiled the path, the JDK's own method handles allocate.
      for (int attempt = 0; attempt < 20 && least >= rounds / 10; attempt++) {
        long before = threads.getCurrentThreadAllocatedBytes();
        for (int i = 0; i < rounds; i++) {
          long due = counter.received + 1;
          link.receive(1, memory, 1024, 1024, 0);
          while (!dialled.send(1, memory, 0, i % 2 == 0 ? 8 : 1000, 0)) {
            other.poll(counter);
          }
          while (counter.received < due) {
            other.poll(counter);
            poller.poll(counter);
          }
        }
        least = Math.min(least, threads.getCurrentThreadAllocatedBytes() - before);
      }
      assertThat(least).as("bytes for %d messages", rounds).isLessThan(rounds / 10);
      dialled.abort();
    }
  }

  private static final class Counter implements PollHandler {
    boolean connected;
    long received;

    @Override
    public void onConnected(Link link) {
      connected = true;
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

  private void expect(String event) {
    pollUntil(() -> events.remove(event));
  }

  private void pollUntil(BooleanSupplier condition) {
    long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(30);
    while (!condition.getAsBoolean()) {
      assertThat(deadline - System.nanoTime()).as("time left, with %s", events).isPositive();
      poller.await(1, TimeUnit.MILLISECONDS);
      poller.poll(this);
    }
  }

  @Override
  public void onConnected(Link connected) {
    link = connected;
  }

  @Override
  public void onSent(Link to, long token) {
    events.add("sent " + token);
  }

  @Override
  public void onReceived(Link from, long token, long tag, long size) {
    events.add("received " + token + " tag " + tag + " size " + size);
  }

  @Override
  public void onFailed(Link failed, long token, UcxException failure) {
    events.add("failed " + token + " " + failure.getClass().getSimpleName());
  }

  @Override
  public void onUnmatched(Link from, long tag, long size) {
    events.add("unmatched tag " + tag + " size " + size);
  }

  @Override
  public void onMessage(PolledMessage message) {
    onMessage.accept(message);
  }

  @Override
  public void onWritable(Link writable) {
    events.add("writable");
  }

  @Override
  public void onClosed(Link closed, UcxException failure) {
    events.add(
        failure == null ? "closed in order" : "closed by " + failure.getClass().getSimpleName());
  }
}
