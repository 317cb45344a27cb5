package dev.ucxjava;

import static dev.ucxjava.testing.Waits.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Route;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class MixedTransportsTest {
  /** Each step looks at both, so that neither keeps a message of the other waiting. */
  @Test
  void oneWorkerServesSharedMemoryAndASocketAtOnce() {
    try (Pair local = new Pair();
        Context tcpOnly = Route.TCP.context();
        Worker remote = tcpOnly.newWorker()) {
      CompletableFuture<Endpoint> accepted = new CompletableFuture<>();
      Listener listener = remote.listen(Pair.ANY_PORT, accepted::complete);
      Endpoint overTcp = await(local.clientWorker.connect(listener.localAddress()));
      assertThat(overTcp.transports().getFirst().name()).isEqualTo("socket");
      assertThat(local.client.transports().getFirst().device()).isEqualTo("memory");

      for (int size : TagMessagingTest.SIZES) {
        exchange(overTcp, await(accepted), size);
        exchange(local.server, local.client, size);
        exchange(await(accepted), overTcp, size);
      }
    }
  }

  private static void exchange(Endpoint from, Endpoint to, int size) {
    CompletableFuture<Void> sent = from.send(1, Bytes.pattern(size, size));
    try (Buffer message = await(to.receive(1))) {
      Bytes.check(message.segment(), size, size);
    }
    await(sent);
  }
}
