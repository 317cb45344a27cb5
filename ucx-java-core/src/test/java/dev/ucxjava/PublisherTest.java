package dev.ucxjava;

import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static dev.ucxjava.testing.Waits.until;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.Pair;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Flow;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PublisherTest {
  /** Keeps what it is given, and asks for nothing by itself. */
  static final class Collector<T> implements Flow.Subscriber<T> {
    final List<T> items = new CopyOnWriteArrayList<>();
    final CompletableFuture<Void> ended = new CompletableFuture<>();
    Flow.Subscription subscription;

    Collector(Flow.Publisher<T> publisher) {
      publisher.subscribe(this);
    }

    /** Asks for that many more, and waits for them. */
    List<T> take(int count) {
      int total = items.size() + count;
      subscription.request(count);
      until(total + " items have come", () -> items.size() >= total);
      return items;
    }

    @Override
    public void onSubscribe(Flow.Subscription subscription) {
      this.subscription = subscription;
    }

    @Override
    public void onNext(T item) {
      items.add(item);
    }

    @Override
    public void onError(Throwable failure) {
      ended.completeExceptionally(failure);
    }

    @Override
    public void onComplete() {
      ended.complete(null);
    }
  }

  @Test
  void demandSlowsTheSenderAndTheNextSubscriberGoesOnInOrder() {
    List<String> texts = IntStream.range(0, 200).mapToObj(Integer::toString).toList();
    try (Pair pair = new Pair(worker -> worker.receiveWindow(8 * 520))) {
      Flow.Publisher<String> publisher = headers(pair.serverWorker);
      Collector<String> first = new Collector<>(publisher);
      List<CompletableFuture<Void>> sends = texts.stream().map(text -> send(pair, text)).toList();
      until("the window is full", () -> pair.serverWorker.stats().heldMessages() == 200);
      assertThat(first.items).isEmpty();
      assertThat(sends.get(8)).isNotDone();

      first.take(20);
      await(sends.get(27));
      assertThat(first.items).isEqualTo(texts.subList(0, 20));
      assertThat(sends.get(28)).isNotDone();
      assertThat(failureOf(new Collector<>(publisher).ended)).hasMessageContaining("has a handler");

      first.subscription.cancel();
      Collector<String> second = new Collector<>(publisher);
      second.subscription.request(Long.MAX_VALUE);
      second.subscription.request(Long.MAX_VALUE);
      until("all have come", () -> second.items.size() == 180);
      assertThat(second.items).isEqualTo(texts.subList(20, 200));
      pair.awaitIdle();

      pair.serverWorker.close();
      await(second.ended);
      assertThat(first.ended).isNotDone();
      assertThat(failureOf(new Collector<>(publisher).ended)).hasMessageContaining("closed");
    }
  }

  @Test
  void aBadRequestOrAFailingReaderEndsTheSubscription() {
    try (Pair pair = new Pair()) {
      Collector<String> greedy = new Collector<>(headers(pair.serverWorker));
      greedy.subscription.request(0);
      assertThat(failureOf(greedy.ended)).isInstanceOf(IllegalArgumentException.class);

      Collector<Integer> numbers =
          new Collector<>(
              pair.serverWorker.publisher(
                  1,
                  message -> {
                    String text = Bytes.text(message.header());
                    return completedFuture(text.isEmpty() ? null : Integer.valueOf(text));
                  }));
      send(pair, "");
      send(pair, "7");
      assertThat(numbers.take(1)).containsExactly(7);
      CompletableFuture<Void> confirmed =
          pair.client.sendMessage(1, Bytes.of("seven"), MemorySegment.NULL, Delivery.CONFIRMED);
      numbers.subscription.request(1);
      assertThat(failureOf(numbers.ended)).isInstanceOf(NumberFormatException.class);
      assertThat(failureOf(confirmed)).isInstanceOf(MessageRejectedException.class);
      pair.awaitIdle();
    }
  }

  @Test
  void anItemThatACancelOvertakesIsClosed() {
    try (Pair pair = new Pair()) {
      CompletableFuture<Void> gate = new CompletableFuture<>();
      Collector<Buffer> collector =
          new Collector<>(
              pair.serverWorker.publisher(
                  1, message -> message.receive().thenCombine(gate, (buffer, _) -> buffer)));
      collector.subscription.request(1);
      pair.client.sendMessage(1, MemorySegment.NULL, Bytes.of("body"));
      until("the body is read", () -> pair.serverWorker.stats().pooledBytesInUse() > 0);
      collector.subscription.cancel();
      gate.complete(null);

      pair.awaitIdle();
      assertThat(collector.items).isEmpty();
    }
  }

  private static Flow.Publisher<String> headers(Worker worker) {
    return worker.publisher(1, message -> completedFuture(Bytes.text(message.header())));
  }

  private static CompletableFuture<Void> send(Pair pair, String header) {
    return pair.client.sendMessage(1, Bytes.of(header), MemorySegment.NULL);
  }
}
