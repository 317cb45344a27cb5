package dev.ucxjava.faults;

import static java.lang.Integer.parseInt;
import static java.lang.foreign.MemorySegment.NULL;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import dev.ucxjava.Buffer;
import dev.ucxjava.Context;
import dev.ucxjava.Endpoint;
import dev.ucxjava.Region;
import dev.ucxjava.RemoteKey;
import dev.ucxjava.UcxException;
import dev.ucxjava.Wire;
import dev.ucxjava.Worker;
import dev.ucxjava.WorkerAddress;
import dev.ucxjava.testing.Bytes;
import java.io.BufferedReader;
import java.io.FileInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A program with default settings, which takes each step from its context on only when a {@link
 * Peer} says so. A command acts on the latest worker or endpoint.
 */
final class TenantMain {
  private static final int ECHO = 1;
  private static final int TAG = 2;
  private static final int MOST_DESCRIPTORS = 4096;
  private static final HexFormat HEX = HexFormat.of();

  private final ArrayDeque<FileInputStream> hoard = new ArrayDeque<>();
  private final List<Worker> workers = new ArrayList<>();
  private final List<CompletableFuture<Endpoint>> crowd = new ArrayList<>();
  private Context context;
  private volatile Endpoint endpoint;

  public static void main(String[] arguments) throws IOException {
    // Opens every jar, and has the JDK read its own settings, as a running program would have.
    var _ = ClassLoader.getSystemResource("absent");
    var _ = InetAddress.getLoopbackAddress();
    var tenant = new TenantMain();
    var commands = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line = commands.readLine(); line != null; line = commands.readLine()) {
      try {
        System.out.println("= " + tenant.obey(line.split(" ", -1)));
      } catch (CompletionException e) {
        System.out.println("= " + e.getCause());
      } catch (UcxException | OutOfMemoryError e) {
        System.out.println("= " + e);
      }
    }
  }

  private Object obey(String[] words) throws IOException {
    switch (words[0]) {
      case "context" -> context = Context.builder().remoteMemory(true).build();
      case "worker" -> add(context.workerBuilder().wire(Wire.valueOf(words[1])));
      case "patient-worker" -> add(context.workerBuilder().connectTimeout(Peer.NEVER));
      case "listen" -> worker().listen(address(words), this::adopt);
      case "publish" -> {
        worker().onConnectByAddress(this::adopt);
        return HEX.formatHex(worker().address().toBytes());
      }
      case "connect" -> adopt(worker().connect(address(words)).join());
      case "dial" ->
          adopt(worker().connect(WorkerAddress.fromBytes(HEX.parseHex(words[1]))).join());
      case "exchange" -> {
        IntStream.of(8, 20_000, 3 << 20).forEach(this::exchange);
        return laneOf(endpoint);
      }
      case "remote" -> {
        return endpoint.remoteAddress().orElseThrow().getAddress().getHostAddress();
      }
      case "hang-up" -> endpoint.close();
      case "crowd" ->
          Stream.generate(() -> worker().connect(address(words)))
              .limit(parseInt(words[3]))
              .forEach(crowd::add);
      case "settle" -> {
        return settle(Duration.parse(words[1]));
      }
      case "disperse" -> disperse();
      case "region" -> {
        Region region = worker().allocateRegion(parseInt(words[1]));
        Bytes.fill(region.segment(), 1);
        return HEX.formatHex(region.key().toBytes());
      }
      case "get" -> get(RemoteKey.fromBytes(HEX.parseHex(words[1])), parseInt(words[2]));
      case "allocate" -> context.allocate(parseInt(words[1])).close();
      case "send" -> send(parseInt(words[1]));
      case "receive" -> Bytes.checkAndClose(endpoint.receive(TAG).join(), parseInt(words[1]), 1);
      case "slowdowns" -> {
        return context.slowdowns().stream().map(each -> each.kind() + ": " + each).toList();
      }
      case "close" -> workers.removeLast().close();
      case "leave" -> leave(parseInt(words[1]));
      case "free" -> release(hoard.size());
      default -> throw new IllegalArgumentException(words[0]);
    }
    return "ok";
  }

  private void add(Worker.Builder settings) {
    Worker worker = settings.build();
    worker.onMessage(
        ECHO,
        request ->
            request
                .receive()
                .thenCompose(
                    body ->
                        request
                            .sender()
                            .orElseThrow()
                            .send(ECHO, body.segment())
                            .whenComplete((_, _) -> body.close())));
    workers.add(worker);
  }

  /** An active message there and a tag message back, which both wires have. */
  private void exchange(int size) {
    endpoint.sendMessage(ECHO, NULL, Bytes.pattern(size, size)).join();
    Bytes.checkAndClose(endpoint.receive(ECHO).join(), size, size);
  }

  private void send(int size) {
    try (Buffer message = context.allocate(size)) {
      endpoint.send(TAG, Bytes.fill(message.segment(), 1)).join();
    }
  }

  private void get(RemoteKey key, int size) {
    try (var remote = endpoint.attach(key).join();
        var copy = context.allocate(size)) {
      remote.get(0, copy.segment()).join();
      Bytes.check(copy.segment(), size, 1);
    }
  }

  /** Waits for the crowd's connects for at most that long, and counts what has become of them. */
  private Object settle(Duration patience) {
    CompletableFuture.allOf(crowd.toArray(CompletableFuture<?>[]::new))
        .exceptionally(_ -> null)
        .completeOnTimeout(null, patience.toMillis(), TimeUnit.MILLISECONDS)
        .join();
    return crowd.stream().collect(groupingBy(TenantMain::outcomeOf, TreeMap::new, counting()));
  }

  private static String outcomeOf(CompletableFuture<Endpoint> connect) {
    return switch (connect.state()) {
      case SUCCESS -> laneOf(connect.resultNow());
      case FAILED -> connect.exceptionNow().getMessage();
      default -> "waiting";
    };
  }

  private void disperse() {
    crowd.forEach(connect -> connect.cancel(true));
    crowd.forEach(connect -> connect.thenAccept(Endpoint::abort));
    crowd.clear();
  }

  private Worker worker() {
    return workers.getLast();
  }

  private void adopt(Endpoint opened) {
    endpoint = opened;
  }

  private static String laneOf(Endpoint endpoint) {
    return endpoint.transports().getFirst().name();
  }

  private static InetSocketAddress address(String[] words) {
    return new InetSocketAddress(words[1], parseInt(words[2]));
  }

  /** Takes every descriptor but so many. */
  private void leave(int spare) throws IOException {
    try {
      while (hoard.size() < MOST_DESCRIPTORS) {
        hoard.add(new FileInputStream("/dev/null"));
      }
      throw new IllegalStateException("the limit on descriptors is too high");
    } catch (FileNotFoundException expected) {
      release(spare);
    }
  }

  private void release(int count) throws IOException {
    for (int i = 0; i < count; i++) {
      hoard.remove().close();
    }
  }
}
