package dev.ucxjava.faults;

import static dev.ucxjava.testing.Waits.await;
import static java.lang.foreign.MemorySegment.NULL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.Buffer;
import dev.ucxjava.Context;
import dev.ucxjava.Endpoint;
import dev.ucxjava.Region;
import dev.ucxjava.RemoteKey;
import dev.ucxjava.RemoteRegion;
import dev.ucxjava.Worker;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.ChildProcess;
import dev.ucxjava.testing.Leftovers;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Route;
import dev.ucxjava.testing.Waits;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A client in another process aborts its connections at random moments of every kind of work. */
class AbortTest {
  private static final int TAG = 1;
  private static final int MIRROR = 5;
  private static final int LARGEST = 1_200_000;
  private static final Duration PATIENCE = Duration.ofSeconds(20);

  @ParameterizedTest
  @EnumSource
  @Timeout(value = 30, unit = TimeUnit.MINUTES)
  void theServerGoesOnAndNothingIsLeftOnEitherSide(Route route) {
    try (Context context = route.builder().remoteMemory(true).build()) {
      Worker server = context.newWorker();
      Worker bystander = context.newWorker();
      Region region = server.allocateRegion(LARGEST);
      serve(server);
      var address = server.listen(Pair.ANY_PORT, AbortTest::mirrorTags).localAddress();
      Endpoint healthy = await(bystander.connect(address));
      await(Peer.echo(healthy)).close();
      long segments = Processes.sharedSegments();

      String[] arguments = {
        route.name(),
        Integer.toString(address.getPort()),
        HexFormat.of().formatHex(region.key().toBytes()),
        Integer.toString(Rounds.of("aborts", 150))
      };
      try (var client = ChildProcess.java(Aborter.class, arguments).start()) {
        while (ProcessHandle.of(client.pid()).isPresent()) {
          await(Peer.echo(healthy)).close();
          LockSupport.parkNanos(2_000_000);
        }
        assertThat(client.awaitSuccess()).contains("nothing left");
      }

      Waits.until("its segments go", () -> Processes.sharedSegments() <= segments);
      await(region.closeAsync());
      await(healthy.closeAsync());
      Leftovers.requireNone(PATIENCE, server, bystander);
    }
  }

  private static void serve(Worker server) {
    Peer.serveEchoes(server);
    server.onMessage(
        MIRROR,
        message ->
            message
                .receive()
                .thenCompose(
                    body -> {
                      try (body) {
                        return message.isRequest()
                            ? message.reply(body.segment())
                            : message.sender().orElseThrow().send(TAG, body.segment());
                      }
                    }));
  }

  private static void mirrorTags(Endpoint client) {
    client
        .receive(TAG)
        .whenComplete(
            (message, failure) -> {
              if (failure != null) {
                client.closeAsync();
              } else {
                try (message) {
                  client.send(TAG, message.segment());
                }
                mirrorTags(client);
              }
            });
  }

  static final class Aborter {
    private static final int[] SIZES = {0, 8, 300, 9000, 70_000, 300_000, LARGEST};

    private final Random random = Rounds.random();
    private final MemorySegment source;
    private final MemorySegment target;

    private Aborter(Buffer source, Buffer target) {
      this.source = Bytes.fill(source.segment(), 0);
      this.target = target.segment();
    }

    static void main(String[] arguments) {
      var address = new InetSocketAddress("127.0.0.1", Integer.parseInt(arguments[1]));
      var key = RemoteKey.fromBytes(HexFormat.of().parseHex(arguments[2]));
      try (Context context = Route.valueOf(arguments[0]).builder().remoteMemory(true).build()) {
        Worker worker = context.newWorker();
        try (Buffer source = context.allocate(LARGEST);
            Buffer target = context.allocate(LARGEST)) {
          var aborter = new Aborter(source, target);
          for (int round = 0; round < Integer.parseInt(arguments[3]); round++) {
            aborter.workAndAbort(await(worker.connect(address)), key);
          }
        }
        Leftovers.requireNone(PATIENCE, worker, worker);
      }
      System.out.println("nothing left");
    }

    private void workAndAbort(Endpoint server, RemoteKey key) {
      RemoteRegion region = await(server.attach(key));
      List<CompletableFuture<?>> started = new ArrayList<>();
      for (int count = 1 + random.nextInt(10); count > 0; count--) {
        started.add(start(server, region, SIZES[random.nextInt(SIZES.length)]));
      }
      if (random.nextBoolean()) {
        LockSupport.parkNanos(random.nextInt(500_000));
      }
      server.abort();
      started.forEach(future -> await(future.handle((_, _) -> true)));
    }

    private CompletableFuture<?> start(Endpoint server, RemoteRegion region, int size) {
      MemorySegment data = source.asSlice(0, size);
      return switch (random.nextInt(11)) {
        case 0 -> server.send(TAG, data);
        case 1 -> server.sendSync(TAG, data);
        case 2 -> server.receive(TAG).thenAccept(Buffer::close);
        case 3 -> server.receive(TAG, target);
        case 4 -> server.sendMessage(MIRROR, NULL, data);
        case 5 -> server.request(MIRROR, NULL, data).thenAccept(Buffer::close);
        case 6 -> server.stream().send(data);
        case 7 -> region.put(0, data);
        case 8 -> region.get(0, target.asSlice(0, size));
        case 9 -> region.flush();
        default -> server.flush();
      };
    }
  }
}
