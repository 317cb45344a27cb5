package dev.ucxjava.faults;

import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.Endpoint;
import dev.ucxjava.EndpointClosedException;
import dev.ucxjava.MessageTruncatedException;
import dev.ucxjava.PeerFailedException;
import dev.ucxjava.Received;
import dev.ucxjava.TagFilter;
import dev.ucxjava.Wire;
import dev.ucxjava.WorkerStats;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Route;
import dev.ucxjava.testing.TimeLimit;
import dev.ucxjava.testing.Waits;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.Tuple;

/** Random sequences of operations on two connections, compared with a model of two lists. */
class ModelTest {
  private static final int PEERS = 2;
  private static final int[] SIZES = {0, 8, 300, 20_000, 1_500_000};

  enum Verb {
    SEND,
    RECEIVE,
    RECEIVE_FROM_ANYONE,
    RECEIVE_TOO_LITTLE,
    CANCEL,
    ABORT
  }

  record Step(Verb verb, int peer, int tag, int choice) {}

  private record Message(int peer, int tag, int size, int seed, CompletableFuture<?> sent) {}

  /** A receive; its peer is -1 if any will do. */
  private record Wish(int peer, int tag, MemorySegment into, CompletableFuture<Received> future) {
    boolean takes(Message message) {
      return tag == message.tag && (peer < 0 || peer == message.peer);
    }
  }

  private final List<Message> unmatched = new ArrayList<>();
  private final List<Wish> waiting = new ArrayList<>();
  private final Endpoint[] clients = new Endpoint[PEERS];
  private final Endpoint[] servers = new Endpoint[PEERS];
  private Pair pair;
  private int messages;

  @Provide
  Arbitrary<List<Step>> sequences() {
    Arbitrary<Verb> verbs =
        Arbitraries.frequency(
            Tuple.of(10, Verb.SEND),
            Tuple.of(5, Verb.RECEIVE),
            Tuple.of(4, Verb.RECEIVE_FROM_ANYONE),
            Tuple.of(1, Verb.RECEIVE_TOO_LITTLE),
            Tuple.of(2, Verb.CANCEL),
            Tuple.of(1, Verb.ABORT));
    return Combinators.combine(verbs, below(PEERS), below(2), below(SIZES.length))
        .as(Step::new)
        .list()
        .ofMinSize(20)
        .ofMaxSize(60);
  }

  @Property(tries = 20, seed = "1", shrinking = ShrinkingMode.OFF)
  void theWorkerDoesWhatTheModelDoes(@ForAll Route route, @ForAll("sequences") List<Step> steps) {
    TimeLimit.run(() -> follow(route, steps));
  }

  private void follow(Route route, List<Step> steps) {
    unmatched.clear();
    waiting.clear();
    try (Pair opened = new Pair(route, Wire.MANAGED)) {
      pair = opened;
      IntStream.range(0, PEERS).forEach(this::connect);
      for (Step step : steps) {
        take(step);
        WorkerStats stats = pair.serverWorker.stats();
        assertThat(stats.heldMessages()).isEqualTo(unmatched.size());
        assertThat(stats.pendingOperations()).isEqualTo(waiting.size());
      }
      IntStream.range(0, PEERS).forEach(this::abort);
      // Only the worker's close ends a receive from anyone, and it would hide a leak too.
      Waits.until("only the receives from anyone are left", this::onlyWishesAreLeft);
      pair.serverWorker.close();
    }
    waiting.forEach(
        wish -> assertThat(failureOf(wish.future)).isInstanceOf(EndpointClosedException.class));
  }

  private boolean onlyWishesAreLeft() {
    WorkerStats stats = pair.serverWorker.stats();
    // The one endpoint is the pair's own.
    return stats.endpoints() == 1
        && stats.pendingOperations() == waiting.size()
        && stats.requestsInFlight() + stats.heldMessages() + stats.pooledBytesInUse() == 0;
  }

  private void take(Step step) {
    int largest = SIZES[SIZES.length - 1];
    switch (step.verb) {
      case SEND -> send(step.peer, step.tag, SIZES[step.choice]);
      case RECEIVE -> receive(step.peer, step, largest);
      case RECEIVE_FROM_ANYONE -> receive(-1, step, largest);
      case RECEIVE_TOO_LITTLE -> receive(step.peer, step, 100);
      case CANCEL -> {
        if (!waiting.isEmpty()) {
          assertThat(waiting.remove(step.choice % waiting.size()).future.cancel(true)).isTrue();
        }
      }
      case ABORT -> {
        abort(step.peer);
        connect(step.peer);
      }
    }
  }

  private void send(int peer, int tag, int size) {
    long arrived = servers[peer].traffic().messagesReceived();
    int seed = messages++;
    var message =
        new Message(peer, tag, size, seed, clients[peer].send(tag, Bytes.pattern(size, seed)));
    Waits.until("it arrives", () -> servers[peer].traffic().messagesReceived() > arrived);
    waiting.stream()
        .filter(wish -> wish.takes(message))
        .findFirst()
        .ifPresentOrElse(wish -> expectMatch(wish, message), () -> unmatched.add(message));
  }

  private void receive(int peer, Step step, int capacity) {
    MemorySegment into = MemorySegment.ofArray(new byte[capacity]);
    // A mask that still tells the two tags apart takes the matcher's other path.
    var filter = new TagFilter(step.tag, step.choice % 2 == 0 ? -1 : 1);
    var future =
        peer < 0 ? pair.serverWorker.receive(filter, into) : servers[peer].receive(filter, into);
    var wish = new Wish(peer, step.tag, into, future);
    unmatched.stream()
        .filter(wish::takes)
        .findFirst()
        .ifPresentOrElse(message -> expectMatch(wish, message), () -> waiting.add(wish));
  }

  private void expectMatch(Wish wish, Message message) {
    waiting.remove(wish);
    unmatched.remove(message);
    if (message.size > wish.into.byteSize()) {
      assertThat(failureOf(wish.future)).isInstanceOf(MessageTruncatedException.class);
    } else {
      assertThat(await(wish.future))
          .isEqualTo(new Received(message.tag, message.size, Optional.of(servers[message.peer])));
      Bytes.check(wish.into.asSlice(0, message.size), message.size, message.seed);
    }
    await(message.sent);
  }

  private void abort(int peer) {
    servers[peer].abort();
    assertThat(failureOf(clients[peer].closed())).isInstanceOf(PeerFailedException.class);
    for (Wish wish : waiting.stream().filter(wish -> wish.peer == peer).toList()) {
      assertThat(failureOf(wish.future)).isInstanceOf(EndpointClosedException.class);
      waiting.remove(wish);
    }
    for (Message message : unmatched.stream().filter(message -> message.peer == peer).toList()) {
      await(message.sent.handle((_, _) -> null));
      unmatched.remove(message);
    }
  }

  private void connect(int peer) {
    clients[peer] = await(pair.clientWorker.connect(pair.listener.localAddress()));
    servers[peer] = pair.nextAccepted();
  }

  private static Arbitrary<Integer> below(int limit) {
    return Arbitraries.of(IntStream.range(0, limit).boxed().toList());
  }
}
