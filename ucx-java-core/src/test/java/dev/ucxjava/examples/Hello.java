package dev.ucxjava.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ucxjava.Context;
import dev.ucxjava.Tags;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;

/** The README's example: a server that echoes one message, and its client. */
public final class Hello {
  private Hello() {}

  public static void main(String[] arguments) {
    try (var context = Context.create();
        var server = context.newWorker();
        var client = context.newWorker()) {
      long greeting = Tags.of("greeting");
      var listener =
          server.listen(
              new InetSocketAddress("127.0.0.1", 0),
              peer ->
                  peer.receive(greeting)
                      .thenAccept(
                          message -> {
                            try (message) {
                              peer.send(greeting, message.segment());
                            }
                          }));

      try (var endpoint = client.connect(listener.localAddress()).join()) {
        endpoint.send(greeting, MemorySegment.ofArray("hello\0".getBytes(UTF_8)));
        try (var echo = endpoint.receive(greeting).join()) {
          System.out.println(echo.segment().getString(0));
        }
      }
    }
  }
}
