package dev.ucxjava.cli.selftest;

import dev.ucxjava.Buffer;
import dev.ucxjava.Context;
import dev.ucxjava.DeviceRoute;
import dev.ucxjava.Endpoint;
import dev.ucxjava.Transport;
import dev.ucxjava.Worker;
import dev.ucxjava.cli.Addresses;
import dev.ucxjava.cli.Child;
import dev.ucxjava.cli.Durations;
import dev.ucxjava.cli.Sizes;
import dev.ucxjava.cli.transfer.CommonOptions;
import dev.ucxjava.cli.transfer.ConnectionOptions;
import dev.ucxjava.cli.transfer.MessageMemory;
import dev.ucxjava.cli.transfer.ReadyLine;
import dev.ucxjava.cli.transfer.Summary;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.HdrHistogram.Histogram;

/**
 * Moves, checks and times data between this process and a {@link SelfTestServer} that it starts.
 */
public final class SelfTest {
  public static final long CHECKED_SIZE = CommonOptions.DEFAULT_BYTES;
  static final long STREAMED_SIZE = 1 << 20;
  static final long STREAMED_SEED = 3;
  static final long TAG = 1;
  static final int ID = 1;

  private static final long PING_SIZE = 8;

  /** What was seen; the latency is the median, one way. */
  public record Result(
      long peerPid,
      List<Transport> transports,
      double latencyNanos,
      double bytesPerSecond,
      Optional<DeviceRoute> deviceRoute) {
    public String transportNames() {
      return Summary.names(transports);
    }
  }

  public static String describeLatency(double nanos) {
    return Durations.ofNanos(nanos) + " one way, " + Sizes.format(PING_SIZE) + " messages";
  }

  public static String describeBandwidth(double bytesPerSecond) {
    return Sizes.rate(bytesPerSecond) + ", " + Sizes.format(STREAMED_SIZE) + " messages";
  }

  private final ConnectionOptions options;
  private final MessageMemory memory;
  private final Worker worker;
  private final Endpoint peer;

  private SelfTest(ConnectionOptions options, MessageMemory memory, Worker worker, Endpoint peer) {
    this.options = options;
    this.memory = memory;
    this.worker = worker;
    this.peer = peer;
  }

  /** Each measurement takes that time, and follows a warm-up as long. */
  public static Result run(Context context, ConnectionOptions options, Duration time) {
    List<String> arguments = new ArrayList<>(List.of("demo", "--serve"));
    arguments.addAll(options.arguments());
    MessageMemory memory = options.newMemory(context);
    // The child is closed first: a worker would wait for a frozen one.
    try (Worker worker = options.workerBuilder(context).build();
        Child server = Child.start(Child.self(List.of(), arguments))) {
      var address = Addresses.parse(server.awaitLine(ReadyLine.PREFIX, options.timeout()));
      Endpoint peer = worker.connect(address).join();
      SelfTest test = new SelfTest(options, memory, worker, peer);
      test.checkTagMessage();
      test.checkActiveMessage();
      double latency = test.latency(time);
      double bandwidth = test.bandwidth(time);
      Result result =
          new Result(server.pid(), peer.transports(), latency, bandwidth, peer.deviceRoute());
      peer.close();
      server.awaitSuccess(options.timeout());
      return result;
    }
  }

  private void checkTagMessage() {
    try (Buffer out = filled(CHECKED_SIZE, 1);
        Buffer back = filled(CHECKED_SIZE, 0)) {
      long size = roundTrip(out.segment(), back.segment());
      memory.check(back.segment().asSlice(0, size), CHECKED_SIZE, 1);
    }
  }

  private void checkActiveMessage() {
    try (Buffer out = filled(CHECKED_SIZE, 2);
        Buffer back = filled(CHECKED_SIZE, 0)) {
      CompletableFuture<Long> echoed = new CompletableFuture<>();
      worker.onMessage(
          ID, echo -> echo.receiveInto(back.segment()).thenRun(() -> echoed.complete(echo.size())));
      options.await(peer.sendMessage(ID, MemorySegment.NULL, out.segment()), "a send");
      long size = options.await(echoed, "the echo of an active message");
      memory.check(back.segment().asSlice(0, size), CHECKED_SIZE, 2);
    }
  }

  private double latency(Duration time) {
    try (Buffer ping = filled(PING_SIZE, 1);
        Buffer pong = filled(PING_SIZE, 0)) {
      timeRoundTrips(ping.segment(), pong.segment(), time);
      Histogram roundTrips = timeRoundTrips(ping.segment(), pong.segment(), time);
      memory.check(pong.segment(), PING_SIZE, 1);
      // An empty message moves the server on, from echoing to swallowing.
      roundTrip(ping.segment().asSlice(0, 0), pong.segment());
      return roundTrips.getValueAtPercentile(50) / 2.0;
    }
  }

  private Histogram timeRoundTrips(MemorySegment ping, MemorySegment pong, Duration time) {
    Histogram roundTrips = new Histogram(3);
    long before = System.nanoTime();
    for (long end = before + time.toNanos(); before - end < 0; ) {
      roundTrip(ping, pong);
      long after = System.nanoTime();
      roundTrips.recordValue(after - before);
      before = after;
    }
    return roundTrips;
  }

  private double bandwidth(Duration time) {
    try (Buffer message = filled(STREAMED_SIZE, STREAMED_SEED)) {
      stream(message.segment(), time);
      return stream(message.segment(), time);
    }
  }

  /** The clock stops when the server has answered the empty message that ends the stream. */
  private double stream(MemorySegment message, Duration time) {
    long start = System.nanoTime();
    long bytes = 0;
    do {
      options.await(peer.send(TAG, message), "a send");
      bytes += message.byteSize();
    } while (System.nanoTime() - start < time.toNanos());
    roundTrip(message.asSlice(0, 0), message.asSlice(0, 0));
    return (double) bytes * 1e9 / (double) (System.nanoTime() - start);
  }

  private long roundTrip(MemorySegment out, MemorySegment back) {
    options.await(peer.send(TAG, out), "a send");
    return options.await(peer.receive(TAG, back), "an echo").size();
  }

  private Buffer filled(long size, long seed) {
    Buffer buffer = memory.allocate(size);
    memory.fill(buffer.segment(), seed);
    return buffer;
  }
}
