package dev.ucxjava.rdma;

import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.ConnectFailedException;
import dev.ucxjava.Context;
import dev.ucxjava.Endpoint;
import dev.ucxjava.Listener;
import dev.ucxjava.UcxException;
import dev.ucxjava.Worker;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.ChildProcess;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A listener that has an RDMA and a TCP side closes while clients arrive at both. */
class ClosingListenerTest {
  private static final int ROUNDS = 25;

  @Test
  void everyClientIsAnsweredAndThePortIsFreeAtOnce() {
    try (ChildProcess child = Rig.java(ClosingListenerTest.class).start()) {
      assertThat(child.awaitSuccess(Rig.PATIENCE)).contains("survived");
    }
  }

  /** In a process of its own, as a fault here is a crash or a hang in native code. */
  static void main() throws IOException {
    try (Context context =
            Context.builder().option("TLS", "^sm").option("TCP_MAX_BW", "1MBps").build();
        Context withoutManager = Meeting.TCP_LISTENER.context().build()) {
      Worker server = Rig.worker(context).build();
      Worker byRdma = Rig.worker(context).build();
      Worker byTcp = Rig.worker(withoutManager).build();
      InetSocketAddress address = cutOffASilentClient(server, byTcp);

      Random random = new Random(1);
      for (int round = 0; round < ROUNDS; round++) {
        Listener listener = server.listen(address, Endpoint::abort);
        List<CompletableFuture<Endpoint>> clients =
            Stream.of(byRdma, byTcp, byRdma, byRdma).map(each -> each.connect(address)).toList();
        LockSupport.parkNanos(random.nextLong(Duration.ofMillis(4L * round + 1).toNanos()));
        listener.close();
        server.listen(address, Endpoint::abort).close();
        clients.forEach(ClosingListenerTest::awaitAnswer);
      }
      assertThat(failureOf(byRdma.connect(address))).isInstanceOf(ConnectFailedException.class);

      server.listen(address, peer -> peer.send(1, Bytes.of("served")));
      Endpoint client = await(byRdma.connect(address));
      assertThat(Bytes.text(await(client.receive(1)).segment())).isEqualTo("served");
      Rig.assertOnVerbs(client);
    }
    System.out.println("survived");
  }

  /** Left connected, its request would lead UCX to a listener that is gone. */
  private static InetSocketAddress cutOffASilentClient(Worker server, Worker byTcp)
      throws IOException {
    Listener listener = server.listen(Rig.ANY_PORT, _ -> {});
    InetSocketAddress address = listener.localAddress();
    try (var silent = new Socket(address.getAddress(), address.getPort())) {
      // Sockets are accepted in order, so after this one the silent client's has been.
      await(byTcp.connect(address));
      listener.close();
      silent.setSoTimeout(30_000);
      assertThat(silent.getInputStream().read()).as("the end of the stream").isEqualTo(-1);
    }
    return address;
  }

  private static void awaitAnswer(CompletableFuture<Endpoint> client) {
    Throwable failure = await(client.thenAccept(Endpoint::abort).handle((_, thrown) -> thrown));
    if (failure != null) {
      assertThat(failure).cause().isInstanceOf(UcxException.class);
    }
  }
}
