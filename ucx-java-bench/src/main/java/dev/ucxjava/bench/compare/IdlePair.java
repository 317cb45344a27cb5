package dev.ucxjava.bench.compare;

import dev.ucxjava.Context;
import dev.ucxjava.Endpoint;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;

/**
 * Two workers that exchange one message each way, and then have nothing to do until standard input
 * ends. It has none of the command line's threads. Argument: the size.
 */
final class IdlePair {
  static final String IDLE_ON = "idle on ";

  private IdlePair() {}

  public static void main(String[] arguments) throws IOException {
    try (Context context = Context.create()) {
      var accepted = new CompletableFuture<Endpoint>();
      var anyPort = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
      var listener = context.newWorker().listen(anyPort, accepted::complete);
      Endpoint client = context.newWorker().connect(listener.localAddress()).join();
      Endpoint server = accepted.join();
      MemorySegment message = MemorySegment.ofArray(new byte[Integer.parseInt(arguments[0])]);
      pass(message, client, server);
      pass(message, server, client);
      System.out.println(IDLE_ON + client.transports().getFirst());
      var _ = System.in.read();
    }
  }

  private static void pass(MemorySegment message, Endpoint from, Endpoint to) {
    var received = to.receive(0);
    from.send(0, message).join();
    received.join().close();
  }
}
