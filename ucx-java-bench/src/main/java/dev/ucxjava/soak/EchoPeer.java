package dev.ucxjava.soak;

import dev.ucxjava.Buffer;
import dev.ucxjava.Endpoint;
import dev.ucxjava.Listener;
import dev.ucxjava.Worker;
import java.util.concurrent.CompletionException;

/** The other process: it sends back each tag message and answers each request with its body. */
final class EchoPeer {
  static final int ECHO = 1;
  static final String PORT = "port ";

  private EchoPeer() {}

  /** Serves until the process is killed, or its parent is gone. */
  static void serve(String transports) throws InterruptedException {
    Worker worker = SoakCommand.contextWith(transports).newWorker();
    answerRequests(worker);
    Listener listener =
        worker.listen(
            SoakCommand.ANY_PORT, peer -> Thread.startVirtualThread(() -> echoTags(peer)));
    System.out.println(PORT + listener.localAddress().getPort());
    Thread.currentThread().join();
  }

  static void answerRequests(Worker worker) {
    worker.onMessage(
        ECHO,
        request ->
            request
                .receive()
                .thenCompose(
                    body -> {
                      try (body) {
                        return request.reply(body.segment());
                      }
                    }));
  }

  private static void echoTags(Endpoint peer) {
    try (peer) {
      while (true) {
        try (Buffer message = peer.receive(ECHO).join()) {
          var _ = peer.send(ECHO, message.segment());
        }
      }
    } catch (CompletionException expected) {
      // The connection has ended.
    }
  }
}
