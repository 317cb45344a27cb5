package dev.ucxjava.faults;

import static dev.ucxjava.testing.Waits.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.Buffer;
import dev.ucxjava.Context;
import dev.ucxjava.Endpoint;
import dev.ucxjava.Reconnector;
import dev.ucxjava.Wire;
import dev.ucxjava.Worker;
import dev.ucxjava.testing.Route;
import dev.ucxjava.testing.Waits;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Workers in a JVM whose heap is small, or for a while full. */
class HeapTest {
  @ParameterizedTest
  @EnumSource
  void aWorkerServesAgainAfterAShortageAndLeavesNoRequestWaiting(Route route) {
    try (var peer =
            new Peer(
                Peer.prepare(route, Wire.MANAGED, Peer.NEVER, Peer.NEVER).jvmOptions("-Xmx24m"));
        Context context = route.context();
        Reconnector server =
            context
                .newWorker()
                .reconnector(
                    new InetSocketAddress(
                        "127.0.0.1", Integer.parseInt(peer.ask("listen 127.0.0.1"))))) {
      for (int shortage = 0; shortage < Rounds.of("shortages", 2); shortage++) {
        Endpoint endpoint = await(server.endpoint());
        await(Peer.echo(endpoint)).close();
        var over =
            CompletableFuture.runAsync(
                () -> peer.tell("fill-the-heap 400"), Thread::startVirtualThread);
        List<CompletableFuture<?>> requests = new ArrayList<>();
        while (!over.isDone()) {
          requests.add(Peer.echo(endpoint).thenAccept(Buffer::close).exceptionally(_ -> null));
          LockSupport.parkNanos(2_000_000);
        }
        await(over);
        requests.forEach(Waits::await);
      }
      await(Peer.echo(await(server.endpoint()))).close();
    }
  }

  /** A class whose initialiser met a full heap would be unusable for good. */
  @ParameterizedTest
  @EnumSource
  void aServerThatHasAnsweredOnceInitialisesNothingInOrderToFailOrClose(
      Route route, @TempDir Path folder) throws IOException {
    Path log = folder.resolve("classes");
    var child =
        Peer.prepare(route, Wire.MANAGED, Peer.NEVER, Peer.NEVER)
            .jvmOptions("-Xlog:class+init=info:file=" + log);
    try (var peer = new Peer(child);
        Context context = route.context()) {
      var address =
          new InetSocketAddress("127.0.0.1", Integer.parseInt(peer.ask("listen 127.0.0.1")));
      Worker worker = context.newWorker();
      Endpoint aborted = await(worker.connect(address));
      await(Peer.echo(aborted)).close();
      int before = Files.readAllLines(log).size();

      var _ = Peer.echo(aborted);
      aborted.abort();
      Endpoint closed = await(worker.connect(address));
      await(Peer.echo(closed)).close();
      await(closed.closeAsync());

      assertThat(Files.readAllLines(log).stream().skip(before))
          .filteredOn(line -> line.contains("Initializing 'dev/ucxjava/internal/"))
          .filteredOn(line -> !line.contains("(no method)"))
          .isEmpty();
    }
  }

  @ParameterizedTest
  @EnumSource
  void aFullQueueFailsWithItsPeer(Route route) {
    try (var receiver = new Peer(route);
        var sender = new Peer(route)) {
      sender.tell("connect 127.0.0.1 " + receiver.ask("listen 127.0.0.1"));
      assertThat(Integer.parseInt(sender.ask("fill-the-queue"))).isGreaterThan(100_000);
      receiver.kill();
      Waits.until("all sends have ended", () -> sender.ask("unfinished").equals("0"));
    }
  }

  @Test
  void thePoolGivesBackWhatBacklogsOfEverySizeHaveTaken() {
    try (var peer = new Peer(Route.SHARED_MEMORY)) {
      peer.tell("allocate 1 1");
      long before = Processes.residentBytes(peer.process.pid());
      for (int size : new int[] {900, 13_000, 50_000, 300_000}) {
        peer.tell("allocate " + size + " " + (30 << 20) / size);
      }
      assertThat(Processes.residentBytes(peer.process.pid()) - before).isGreaterThan(100 << 20);
      Waits.until(
          "it has gone back",
          () -> Processes.residentBytes(peer.process.pid()) - before < 45 << 20);
    }
  }
}
