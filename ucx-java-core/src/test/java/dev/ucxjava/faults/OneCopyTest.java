package dev.ucxjava.faults;

import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.Buffer;
import dev.ucxjava.Context;
import dev.ucxjava.Endpoint;
import dev.ucxjava.Link;
import dev.ucxjava.PeerFailedException;
import dev.ucxjava.PollHandler;
import dev.ucxjava.Poller;
import dev.ucxjava.UcxException;
import dev.ucxjava.Wire;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.ChildProcess;
import dev.ucxjava.testing.Host;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Prerequisites;
import dev.ucxjava.testing.Route;
import dev.ucxjava.testing.Waits;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Large messages between neighbours, which the receiver reads in the sender's memory. */
class OneCopyTest {
  private static final int TAG = 1;
  private static final int LARGE = 8 << 20;

  /** Whether the sender's memory is shared, or has to be read through the kernel. */
  enum Memory {
    ARENA,
    BORROWED
  }

  /** Two pollers on this thread, so that the test decides when each takes a step. */
  private static final class Steps implements PollHandler, AutoCloseable {
    final Context context = Context.create();
    final Poller sending = context.newPoller();
    final Poller receiving = context.newPoller();
    final List<String> events = new ArrayList<>();
    final Link out = sending.connect(receiving.listen(Pair.ANY_PORT).localAddress());
    Link in;

    Steps() {
      Waits.until(
          "both are open",
          () -> sending.poll(this) + receiving.poll(this) >= 0 && in != null && out.isOpen());
    }

    MemorySegment source(Memory memory) {
      return Bytes.fill(
          memory == Memory.ARENA
              ? context.newArena().allocate(LARGE)
              : context.borrow(Arena.ofAuto().allocate(LARGE), () -> {}).segment(),
          1);
    }

    void pollUntil(Poller poller, String event) {
      Waits.until(
          event,
          () -> poller.poll(this) >= 0 && events.stream().anyMatch(each -> each.startsWith(event)));
    }

    @Override
    public void onConnected(Link link) {
      in = link.listener().isPresent() ? link : in;
    }

    @Override
    public void onUnmatched(Link link, long tag, long size) {
      events.add("announced");
    }

    @Override
    public void onReceived(Link link, long token, long tag, long size) {
      events.add("received");
    }

    @Override
    public void onFailed(Link link, long token, UcxException failure) {
      events.add((link.equals(out) ? "send" : "receive") + " failed");
    }

    @Override
    public void close() {
      context.close();
    }
  }

  @ParameterizedTest
  @EnumSource
  void theReceiverNeedsNoStepOfTheSenders(Memory memory) {
    try (var steps = new Steps()) {
      MemorySegment into = steps.context.newArena().allocate(LARGE);
      steps.out.send(TAG, steps.source(memory), 0, LARGE, 0);
      steps.in.receive(TAG, into, 0, LARGE, 0);

      steps.pollUntil(steps.receiving, "received");
      Bytes.check(into, LARGE, 1);
    }
  }

  /** The receiver takes so few steps that it cannot have heard of the abort by the socket. */
  @ParameterizedTest
  @EnumSource
  void aSenderThatAbortsAndReusesItsMemoryInMidCopyFailsTheReceive(Memory memory) {
    try (var steps = new Steps()) {
      MemorySegment source = steps.source(memory);
      MemorySegment into = steps.context.newArena().allocate(LARGE);
      steps.out.send(TAG, source, 0, LARGE, 0);
      steps.pollUntil(steps.receiving, "announced");
      steps.in.receive(TAG, into, 0, LARGE, 0);
      assertThat(into.mismatch(source))
          .as("the first byte that has not come")
          .isBetween(1L, LARGE - 1L);

      steps.out.abort();
      steps.pollUntil(steps.sending, "send failed");
      source.fill((byte) 0);

      steps.pollUntil(steps.receiving, "receive failed");
      assertThat(steps.events).doesNotContain("received");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"stream", "stream-borrowed"})
  void aSenderThatDiesInMidCopyLeavesNoTornMessage(String command) {
    try (var server = new Server(Route.SHARED_MEMORY);
        var peer = new Peer(Route.SHARED_MEMORY)) {
      var sink = new Sink(peer.connectTo(server), LARGE);
      peer.tell(command + " " + LARGE);
      sink.awaitMore(3);
      peer.kill();
      assertThat(failureOf(sink.ended)).isInstanceOf(PeerFailedException.class);
    }
  }

  @Test
  void aHostThatForbidsReadingOtherProcessesCarriesPieces(@TempDir Path folder) {
    String wrapper = folder.resolve("forbid-copies").toString();
    ChildProcess.command(Prerequisites.compiler(), "src/test/c/forbid-copies.c", "-o", wrapper)
        .run();
    assertThat(ChildProcess.java(EveryWay.class).under(wrapper).run()).contains("intact over sysv");
  }

  @Test
  void aHostWithNoSharedMemoryLeftForBuffersCarriesPieces() {
    try (var host = new Host()) {
      // Enough for UCX's queues, and not for one of the library's segments.
      host.set("kernel/shmmax", 32 << 20);
      assertThat(host.enter(ChildProcess.java(EveryWay.class)).run()).contains("intact over sysv");
    }
  }

  @Test
  void aPeerInAnotherPidNamespaceIsNoNeighbour() {
    Prerequisites.root();
    var child =
        Peer.prepare(Route.SHARED_MEMORY, Wire.MANAGED, Peer.NEVER, Peer.NEVER)
            .under(
                Prerequisites.program("unshare"),
                "--pid",
                "--fork",
                "--mount-proc",
                "--kill-child");
    try (var server = new Server(Route.SHARED_MEMORY);
        var peer = new Peer(child)) {
      Endpoint endpoint = peer.connectTo(server);
      var sink = new Sink(endpoint, LARGE);
      peer.tell("stream-borrowed " + LARGE);
      sink.awaitMore(2);
      assertThat(endpoint.transports().getFirst().name()).isEqualTo("socket");
    }
  }

  static final class EveryWay {
    static void main() {
      try (var pair = new Pair()) {
        for (int size : new int[] {100_000, LARGE, 100_000}) {
          try (Buffer borrowed =
              pair.context.borrow(Bytes.fill(Arena.ofAuto().allocate(size), 1), () -> {})) {
            var sent = pair.client.send(TAG, borrowed.segment());
            Bytes.checkAndClose(await(pair.server.receive(TAG)), size, 1);
            await(sent);
          }
          Buffer given = pair.context.allocate(size);
          Bytes.fill(given.segment(), 2);
          pair.client.handOver(TAG, given);
          Bytes.checkAndClose(await(pair.server.receive(TAG)), size, 2);
        }
        System.out.println("intact over " + pair.client.transports().getFirst());
      }
    }
  }
}
