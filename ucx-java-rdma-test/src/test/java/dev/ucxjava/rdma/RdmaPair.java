package dev.ucxjava.rdma;

import static dev.ucxjava.testing.Waits.await;

import dev.ucxjava.Context;
import dev.ucxjava.Endpoint;
import dev.ucxjava.Wire;
import dev.ucxjava.Worker;
import dev.ucxjava.testing.Leftovers;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/**
 * Two workers in this process, connected through the RDMA device. Closing checks that they leave
 * nothing behind.
 */
public final class RdmaPair implements AutoCloseable {
  public final Context context;
  public final Worker serverWorker;
  public final Worker clientWorker;

  /** The client's end of the connection. */
  public final Endpoint client;

  /** The server's end of the connection. */
  public final Endpoint server;

  private final long packetsBefore;

  public RdmaPair() {
    this(Wire.MANAGED);
  }

  public RdmaPair(Wire wire) {
    this(Rig.context(), wire, Meeting.RDMA_LISTENER);
  }

  public RdmaPair(Context.Builder settings, Wire wire, Meeting meeting) {
    context = settings.build();
    serverWorker = Rig.worker(context).wire(wire).build();
    clientWorker = Rig.worker(context).wire(wire).build();
    var accepted = new CompletableFuture<Endpoint>();
    if (meeting == Meeting.WORKER_ADDRESS) {
      serverWorker.onConnectByAddress(accepted::complete);
      client = await(clientWorker.connect(serverWorker.address()));
    } else {
      var listener = serverWorker.listen(Rig.ANY_PORT, accepted::complete);
      client = await(clientWorker.connect(listener.localAddress()));
    }
    server = await(accepted);
    packetsBefore = Rig.packetsSent();
  }

  /** Requires that the connection runs on rc_verbs, and that the device has moved that much. */
  public void assertCarried(long bytes) {
    Rig.assertOnVerbs(client);
    Rig.assertOnVerbs(server);
    Rig.assertCarried(bytes, packetsBefore);
  }

  @Override
  public void close() {
    close(Duration.ofMinutes(1));
  }

  /** Closes the endpoints, and checks for that long that all they held comes free. */
  void close(Duration patience) {
    try (context) {
      client.closeAsync();
      server.closeAsync();
      Leftovers.requireNone(patience, serverWorker, clientWorker);
    }
  }
}
