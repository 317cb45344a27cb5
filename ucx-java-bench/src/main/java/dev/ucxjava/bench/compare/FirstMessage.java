package dev.ucxjava.bench.compare;

import dev.ucxjava.Context;
import dev.ucxjava.Endpoint;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;

/**
 * The smallest client, with none of the command line's classes to load. Arguments: address, size.
 */
final class FirstMessage {
  static final String ANSWERED = "answered";
  static final String TRANSPORT = "transport ";

  private FirstMessage() {}

  public static void main(String[] arguments) {
    String[] address = arguments[0].split(":", 2);
    try (Context context = Context.create()) {
      var listener = new InetSocketAddress(address[0], Integer.parseInt(address[1]));
      Endpoint endpoint = context.newWorker().connect(listener).join();
      endpoint.send(0, MemorySegment.ofArray(new byte[Integer.parseInt(arguments[1])])).join();
      endpoint.receive(0).join().close();
      System.out.println(ANSWERED);
      System.out.println(TRANSPORT + endpoint.transports().getFirst());
    }
  }
}
