package dev.ucxjava.rdma;

import dev.ucxjava.Context;
import dev.ucxjava.Worker;
import java.io.IOException;
import java.util.Base64;

/** A process that answers requests with their bodies, and takes nothing else. */
final class EchoingPeer {
  static final int ECHO = 1;

  private EchoingPeer() {}

  /** Prints its port and its worker's address, and serves until its input ends. */
  static void main() throws IOException {
    try (Context context = Rig.context().build()) {
      Worker worker = Rig.worker(context).build();
      worker.onMessage(
          ECHO,
          request ->
              request
                  .receive()
                  .thenCompose(
                      body -> request.reply(body.segment()).whenComplete((_, _) -> body.close())));
      worker.onConnectByAddress(_ -> {});
      int port = worker.listen(Rig.ANY_PORT, _ -> {}).localAddress().getPort();
      String address = Base64.getEncoder().encodeToString(worker.address().toBytes());
      System.out.println("ready " + port + " " + address);
      System.in.readAllBytes();
    }
  }
}
