package dev.ucxjava.faults;

import static java.lang.Integer.parseInt;
import static java.lang.foreign.MemorySegment.NULL;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ucxjava.Buffer;
import dev.ucxjava.Context;
import dev.ucxjava.Delivery;
import dev.ucxjava.Endpoint;
import dev.ucxjava.Tags;
import dev.ucxjava.Wire;
import dev.ucxjava.Worker;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.Route;
import dev.ucxjava.testing.Waits;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** A worker in a process of its own, which obeys the lines that a {@link Peer} writes to it. */
final class PeerMain {
  private final Context context;
  private final Worker worker;
  private final AtomicInteger unfinished = new AtomicInteger();
  private volatile Endpoint endpoint;
  private Buffer kept;

  private PeerMain(String[] settings) {
    context = Route.valueOf(settings[0]).context();
    worker =
        context
            .workerBuilder()
            .wire(Wire.valueOf(settings[1]))
            .peerTimeout(Duration.parse(settings[2]))
            .connectTimeout(Duration.parse(settings[3]))
            .build();
    Peer.serveEchoes(worker);
  }

  public static void main(String[] arguments) throws IOException {
    var commands = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    System.out.println("started");
    PeerMain peer = null;
    for (String line = commands.readLine(); line != null; line = commands.readLine()) {
      // Not before the first command, so that a test can set the network up.
      peer = peer == null ? new PeerMain(arguments) : peer;
      try {
        System.out.println("= " + peer.obey(line.split(" ")));
      } catch (CompletionException e) {
        System.out.println("= " + e.getCause());
      }
    }
  }

  private Object obey(String[] words) {
    switch (words[0]) {
      case "listen" -> {
        return listen(words[1], _ -> true);
      }
      case "listen-and-hesitate" -> {
        return listen(words[1], _ -> hesitate(Path.of(words[2])));
      }
      case "listen-and-refuse" -> {
        return listen(words[1], _ -> refuse());
      }
      case "connect" ->
          adopt(worker.connect(new InetSocketAddress(words[1], parseInt(words[2]))).join());
      case "echo" -> Peer.echo(endpoint).join().close();
      case "send" -> endpoint.send(Peer.DATA, Bytes.pattern(parseInt(words[1]), 0));
      case "send-named" -> TagNames.ALL.forEach(n -> endpoint.send(Tags.of(n), Bytes.of(n)));
      case "offer" ->
          endpoint.sendMessage(
              Peer.DATA, NULL, Bytes.pattern(parseInt(words[1]), 0), Delivery.RENDEZVOUS);
      case "stream" ->
          Thread.ofPlatform().daemon().start(() -> stream(context.allocate(parseInt(words[1]))));
      case "stream-borrowed" ->
          Thread.ofPlatform()
              .daemon()
              .start(
                  () ->
                      stream(
                          context.borrow(
                              Arena.global().allocate(parseInt(words[1]), Long.BYTES), () -> {})));
      case "hand-over" -> handOver(context.allocate(parseInt(words[1])));
      case "keep" -> kept = endpoint.receive(Peer.DATA).join();
      case "check-kept" -> Bytes.check(kept.segment(), kept.segment().byteSize(), 0);
      case "flood" -> {
        return flood(words[1].equals("tag"), parseInt(words[2]));
      }
      case "send-then-close" -> sendThenClose(parseInt(words[1]), parseInt(words[2]));
      case "lane" -> {
        return endpoint.transports().getFirst().name();
      }
      case "endpoints" -> {
        return worker.stats().endpoints();
      }
      case "sent" -> {
        return worker.stats().traffic().messagesSent();
      }
      case "arrived" -> {
        return worker.stats().traffic().messagesReceived();
      }
      case "join-short-sends" -> {
        return joinShortSends(parseInt(words[1]));
      }
      case "fill-the-queue" -> {
        return fillTheQueue();
      }
      case "unfinished" -> {
        return unfinished.get();
      }
      case "fill-the-heap" -> fillTheHeap(parseInt(words[1]));
      case "allocate" ->
          Stream.generate(() -> context.allocate(parseInt(words[1])))
              .limit(parseInt(words[2]))
              .toList()
              .forEach(PeerMain::touchAndClose);
      case "exit" -> System.exit(0);
      default -> throw new IllegalArgumentException(words[0]);
    }
    return "ok";
  }

  private int listen(String host, Predicate<InetSocketAddress> admits) {
    return worker
        .listen(new InetSocketAddress(host, 0), admits, this::adopt)
        .localAddress()
        .getPort();
  }

  private void adopt(Endpoint opened) {
    endpoint = opened;
    opened.closed().whenComplete((_, failure) -> System.out.println("ended " + failure));
  }

  private static boolean hesitate(Path signal) {
    System.out.println("knocked");
    Waits.until("the test lets the client in", () -> Files.exists(signal));
    return true;
  }

  private static boolean refuse() {
    System.out.println("refused");
    return false;
  }

  /** Sends messages that start with their number, until the connection ends. */
  private void stream(Buffer buffer) {
    Endpoint to = endpoint;
    MemorySegment message = Bytes.fill(buffer.segment(), 0);
    try {
      for (long number = 0; ; number++) {
        message.set(JAVA_LONG, 0, number);
        to.send(Peer.DATA, message).join();
      }
    } catch (CompletionException expected) {
      // The endpoint has reported its end.
    }
  }

  /** Sends without waiting until it is refused, or has sent far more than it should be let. */
  private String flood(boolean tagged, int size) {
    MemorySegment message = Bytes.pattern(size, 0);
    for (long bytes = 0; bytes < 1L << 30; bytes += Math.max(size, 256)) {
      var sent =
          tagged
              ? endpoint.send(Peer.DATA, message)
              : endpoint.sendMessage(Peer.DATA, NULL, message);
      if (sent.isCompletedExceptionally()) {
        return sent.exceptionNow().toString();
      }
    }
    return "never refused";
  }

  /** Returns how many have completed when one does not for a while. */
  private int joinShortSends(int most) {
    int completed = 0;
    while (completed < most
        && endpoint
            .send(Peer.DATA, Bytes.pattern(8, 0))
            .thenApply(_ -> true)
            .completeOnTimeout(false, 200, TimeUnit.MILLISECONDS)
            .join()) {
      completed++;
    }
    return completed;
  }

  private int fillTheQueue() {
    MemorySegment data = Bytes.pattern(100, 0);
    for (int i = 0; i < 1_000_000; i++) {
      var sent = endpoint.send(Peer.DATA, data);
      if (sent.isCompletedExceptionally()) {
        break;
      }
      unfinished.incrementAndGet();
      sent.whenComplete((_, _) -> unfinished.decrementAndGet());
    }
    return unfinished.get();
  }

  private static void fillTheHeap(int millis) {
    List<byte[]> hoard = new ArrayList<>(100_000);
    long end = System.nanoTime() + millis * 1_000_000L;
    for (int size = 1 << 20; System.nanoTime() - end < 0; ) {
      try {
        hoard.add(new byte[size]);
      } catch (OutOfMemoryError e) {
        size = Math.max(1, size / 16);
      }
    }
    hoard.clear();
  }

  private static void touchAndClose(Buffer buffer) {
    try (buffer) {
      buffer.segment().fill((byte) 1);
    }
  }

  private void handOver(Buffer buffer) {
    Bytes.fill(buffer.segment(), 0);
    endpoint.handOver(Peer.DATA, buffer);
  }

  private void sendThenClose(int size, int seed) {
    endpoint.send(Peer.DATA, Bytes.pattern(size, seed)).join();
    endpoint.closeAsync().join();
  }
}
