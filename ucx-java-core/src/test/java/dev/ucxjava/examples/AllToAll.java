package dev.ucxjava.examples;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ucxjava.Context;
import dev.ucxjava.Endpoint;
import dev.ucxjava.FrameList;
import dev.ucxjava.Tags;
import dev.ucxjava.Worker;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** A shuffle: each rank holds some numbers, and gets from all those that are its own to add up. */
public final class AllToAll {
  private static final int RANKS = 3;
  private static final int NUMBERS_PER_RANK = 100_000;
  private static final long PARTITION = Tags.of("partition");

  private AllToAll() {}

  public static void main(String[] arguments) {
    try (Context context = Context.create()) {
      List<Worker> workers = Stream.generate(context::newWorker).limit(RANKS).toList();
      List<InetSocketAddress> addresses =
          workers.stream()
              .map(worker -> worker.listen(new InetSocketAddress("127.0.0.1", 0), _ -> {}))
              .map(listener -> listener.localAddress())
              .toList();

      List<CompletableFuture<Long>> sums =
          IntStream.range(0, RANKS)
              .mapToObj(rank -> exchange(rank, workers.get(rank), addresses))
              .toList();
      System.out.println(sums.stream().map(CompletableFuture::join).toList());
    }
  }

  /** What one rank does; in a real job each is a process. */
  private static CompletableFuture<Long> exchange(
      int rank, Worker worker, List<InetSocketAddress> addresses) {
    // Receives come first, as a large send waits for its receive.
    CompletableFuture<Long> sum = CompletableFuture.completedFuture(0L);
    for (int i = 0; i < RANKS; i++) {
      sum = sum.thenCombine(worker.frames().receive(PARTITION).thenApply(AllToAll::sum), Long::sum);
    }
    for (int target = 0; target < RANKS; target++) {
      Endpoint peer = worker.connect(addresses.get(target)).join();
      CompletableFuture<Void> sent = peer.frames().send(PARTITION, partition(rank, target));
      sum = sum.thenCombine(sent, (total, _) -> total);
    }
    return sum;
  }

  /** The rank's numbers that belong to the target, in a number of blocks that it does not know. */
  private static List<MemorySegment> partition(int rank, int target) {
    MemorySegment numbers =
        MemorySegment.ofArray(
            LongStream.range(0, NUMBERS_PER_RANK)
                .map(i -> (long) rank * NUMBERS_PER_RANK + i)
                .filter(number -> number % RANKS == target)
                .toArray());
    long cut = 1000L * Long.BYTES * rank;
    return cut == 0 ? List.of(numbers) : List.of(numbers.asSlice(0, cut), numbers.asSlice(cut));
  }

  private static long sum(FrameList blocks) {
    try (blocks) {
      return blocks.segments().stream()
          .flatMapToLong(block -> LongStream.of(block.toArray(JAVA_LONG)))
          .sum();
    }
  }
}
