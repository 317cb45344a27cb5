package dev.ucxjava.overload;

import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static java.lang.foreign.MemorySegment.NULL;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ucxjava.Buffer;
import dev.ucxjava.Context;
import dev.ucxjava.Endpoint;
import dev.ucxjava.Wire;
import dev.ucxjava.Worker;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Route;
import dev.ucxjava.testing.Waits;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Pooled results that reach a future which nobody reads any more. */
class UnreadResultsTest {
  private static final int ID = 1;
  private static final int MIB = 1 << 20;

  @ParameterizedTest
  @EnumSource
  void aPoolThatLateRepliesHaveFilledRecovers(Route route) {
    try (Context servers = route.context();
        Context clients = route.builder().poolLimit(16 * MIB).build()) {
      var late = new CompletableFuture<Void>();
      Worker server = servers.newWorker();
      server.onMessage(ID, get -> late.thenCompose(_ -> get.reply(Bytes.pattern(6 * MIB, 1))));
      Endpoint client =
          await(clients.newWorker().connect(server.listen(Pair.ANY_PORT, _ -> {}).localAddress()));

      var stage =
          client.request(ID, NULL, NULL).thenAccept(Buffer::close).orTimeout(1, MILLISECONDS);
      failureOf(stage);
      assertThatThrownBy(() -> client.request(ID, NULL, NULL).get(1, MILLISECONDS))
          .isInstanceOf(TimeoutException.class);
      late.complete(null);
      Waits.until("both have come", () -> client.traffic().messagesReceived() == 2);

      Bytes.checkAndClose(await(client.request(ID, NULL, NULL)), 6 * MIB, 1);
      Waits.until("both are back", () -> usedAfterCollection(client.worker()) == 0);
      assertThat(failureOf(stage)).isInstanceOf(TimeoutException.class);
    }
  }

  @Test
  void onlyWhatNobodyCanReadGoesBack() {
    var pair = new Pair(Route.SHARED_MEMORY, Wire.MANAGED);
    // Buffers that were opened and never closed are left on purpose.
    try (var _ = pair.context) {
      for (int i = 0; i < 4; i++) {
        pair.client.send(ID, Bytes.pattern(1024, i));
        pair.client.frames().send(ID + 1, List.of(Bytes.pattern(512, i), Bytes.pattern(512, 9)));
      }
      var readLater = pair.server.receive(ID);
      MemorySegment withoutItsBuffer = await(pair.server.receive(ID)).segment();
      Buffer retained = await(pair.server.receive(ID)).retain();
      await(pair.server.receive(ID));
      var listReadLater = pair.server.frames().receive(ID + 1);
      MemorySegment withoutItsList = await(pair.server.frames().receive(ID + 1)).segments().get(0);
      await(pair.server.frames().receive(ID + 1)).close();
      await(pair.server.frames().receive(ID + 1));

      Waits.until("two are back", () -> usedAfterCollection(pair.serverWorker) <= 5 * 1024);

      assertThat(pair.serverWorker.stats().pooledBytesInUse()).isEqualTo(5 * 1024);
      Bytes.checkAndClose(await(readLater), 1024, 0);
      Bytes.check(withoutItsBuffer, 1024, 1);
      Bytes.checkAndClose(retained, 1024, 2);
      Bytes.check(await(listReadLater).segments().get(0), 512, 0);
      Bytes.check(withoutItsList, 512, 1);
    }
  }

  private static long usedAfterCollection(Worker worker) {
    System.gc();
    return worker.stats().pooledBytesInUse();
  }
}
