package dev.ucxjava.soak;

import static java.lang.foreign.MemorySegment.NULL;

import dev.ucxjava.Endpoint;
import dev.ucxjava.Listener;
import dev.ucxjava.Worker;
import dev.ucxjava.cli.Failure;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Many connections to the soaked worker, from a second one in this process. */
final class Churn {
  private static final int READINGS = 4;
  private static final Duration PAUSE = Duration.ofMillis(3);

  private final Worker server;
  private final Worker client;
  private final Listener listener;
  private final Gauges gauges;

  Churn(Worker server, Worker client, Gauges gauges) {
    this.server = server;
    this.gauges = gauges;
    this.client = client;
    this.listener = server.listen(SoakCommand.ANY_PORT, Churn::leaveAReceivePending);
    EchoPeer.answerRequests(server);
  }

  void connectAndClose(int cycles) throws InterruptedException {
    int done = 0;
    for (int reading = 1; reading <= READINGS; reading++) {
      for (; done < (long) cycles * reading / READINGS; done++) {
        close(open(1));
        Thread.sleep(PAUSE);
      }
      awaitServer();
      gauges.read("cycles", "after " + done);
    }
  }

  /** Several times over, as the first fills UCX's pools. */
  void holdOpen(int count) throws InterruptedException {
    for (int round = 0; round < READINGS; round++) {
      List<Endpoint> endpoints = open(count);
      if (round == 0) {
        gauges.read("at once", count + " open");
      }
      close(endpoints);
      awaitServer();
      gauges.read("at once, closed", "round " + (round + 1));
    }
  }

  private List<Endpoint> open(int count) {
    List<Endpoint> endpoints = new ArrayList<>();
    while (endpoints.size() < count) {
      Endpoint endpoint = SoakCommand.within(client.connect(listener.localAddress()), "a connect");
      SoakCommand.within(endpoint.request(EchoPeer.ECHO, NULL, NULL), "a request").close();
      endpoints.add(endpoint);
    }
    return endpoints;
  }

  private static void close(List<Endpoint> endpoints) {
    for (var closed : endpoints.stream().map(Endpoint::closeAsync).toList()) {
      SoakCommand.within(closed, "a close");
    }
  }

  private void awaitServer() throws InterruptedException {
    long start = System.nanoTime();
    while (server.stats().endpoints() > 0) {
      if (System.nanoTime() - start > SoakCommand.LIMIT.toNanos()) {
        throw Failure.timedOut("closed connections stayed:\n" + server.dump());
      }
      Thread.sleep(PAUSE);
    }
  }

  private static void leaveAReceivePending(Endpoint peer) {
    var _ = peer.receive(EchoPeer.ECHO);
  }
}
