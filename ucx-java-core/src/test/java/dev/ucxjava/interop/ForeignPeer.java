package dev.ucxjava.interop;

import static dev.ucxjava.testing.Waits.await;

import dev.ucxjava.Endpoint;
import dev.ucxjava.Worker;
import dev.ucxjava.testing.ChildProcess;
import dev.ucxjava.testing.Pair;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/**
 * A process that does not use this library, and our plain-wire connection to it. Its one argument
 * is the loopback port to connect to, or 0 for it to listen and print {@code port N}.
 */
public record ForeignPeer(ChildProcess process, Endpoint endpoint) implements AutoCloseable {
  /** The part that the other process plays. */
  public enum Role {
    CLIENT,
    SERVER
  }

  /** Starts the program, which is given its argument, and waits for the connection. */
  public static ForeignPeer start(
      Worker worker, Role role, Function<String, ChildProcess.Builder> program) {
    CompletableFuture<Endpoint> accepted = new CompletableFuture<>();
    int port =
        role == Role.CLIENT
            ? worker.listen(Pair.ANY_PORT, accepted::complete).localAddress().getPort()
            : 0;
    ChildProcess process = program.apply(Integer.toString(port)).start();
    try {
      return new ForeignPeer(process, await(port == 0 ? connect(worker, process) : accepted));
    } catch (AssertionError e) {
      process.close();
      throw new AssertionError("no connection; the peer said: " + process.stderr(), e);
    }
  }

  private static CompletableFuture<Endpoint> connect(Worker worker, ChildProcess server) {
    int port = Integer.parseInt(server.awaitLine("port ").substring("port ".length()));
    return worker.connect(new InetSocketAddress(Pair.ANY_PORT.getAddress(), port));
  }

  @Override
  public void close() {
    process.close();
    endpoint.abort();
  }
}
