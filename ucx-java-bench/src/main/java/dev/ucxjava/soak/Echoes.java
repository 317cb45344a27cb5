package dev.ucxjava.soak;

import static java.lang.foreign.MemorySegment.NULL;

import dev.ucxjava.Buffer;
import dev.ucxjava.Endpoint;
import dev.ucxjava.cli.Failure;
import dev.ucxjava.cli.Sizes;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.LongAdder;

/** Round trips of random kinds and sizes, each checked byte by byte. For any thread. */
final class Echoes {
  private static final int LARGEST_SHIFT = 22;
  private static final int AT_ONCE = 4;

  private final MemorySegment noise;
  private final LongAdder trips = new LongAdder();
  private final LongAdder bytes = new LongAdder();

  private record Trip(MemorySegment sent, CompletableFuture<Buffer> echo) {}

  Echoes(Random random) {
    byte[] array = new byte[2 << LARGEST_SHIFT];
    random.nextBytes(array);
    noise = MemorySegment.ofArray(array);
  }

  /** Makes a few at once. Throws a {@link CompletionException} if the connection ends. */
  void exchange(Endpoint endpoint, Random random) {
    List<Trip> started = new ArrayList<>();
    try {
      for (int i = 0; i < AT_ONCE; i++) {
        started.add(start(endpoint, random));
      }
      started.forEach(this::check);
    } finally {
      for (Trip trip : started) {
        SoakCommand.within(
            trip.echo().thenAccept(Buffer::close).exceptionally(_ -> null), "an echo");
      }
    }
  }

  @Override
  public String toString() {
    return trips + " round trips with " + Sizes.format(bytes.sum()) + ", all intact";
  }

  private Trip start(Endpoint endpoint, Random random) {
    int size = random.nextInt(1 << random.nextInt(LARGEST_SHIFT + 1));
    MemorySegment data = noise.asSlice(random.nextInt(1 << LARGEST_SHIFT), size);
    if (random.nextBoolean()) {
      return new Trip(data, endpoint.request(EchoPeer.ECHO, NULL, data));
    }
    var _ = endpoint.send(EchoPeer.ECHO, data);
    return new Trip(data, endpoint.receive(EchoPeer.ECHO));
  }

  private void check(Trip trip) {
    long wrong = SoakCommand.within(trip.echo(), "an echo").segment().mismatch(trip.sent());
    if (wrong >= 0) {
      throw Failure.failed(
          "the echo of " + trip.sent().byteSize() + " bytes differs at offset " + wrong);
    }
    trips.increment();
    bytes.add(trip.sent().byteSize());
  }
}
