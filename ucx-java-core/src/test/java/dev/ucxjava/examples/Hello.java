package dev.ucxjava.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.ucxjava.Context;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.time.Duration;

/** The README's example: a server that echoes each request, and a client. */
public final class Hello {
  private Hello() {}

  public static void main(String[] arguments) {
    try (var context = Context.create()) {
      int echo = 1;

      var server = context.newWorker();
      server.onMessage(
          echo,
          request ->
              request
                  .receive()
                  .thenCompose(
                      body -> {
                        try (body) {
                          return request.reply(body.segment());
                        }
                      }));
      var listener = server.listen(new InetSocketAddress("127.0.0.1", 0), _ -> {});

      var client = context.newWorker().connect(listener.localAddress()).join();
      var hello = MemorySegment.ofArray("hello\0".getBytes(UTF_8));
      try (var reply =
          client.request(echo, MemorySegment.NULL, hello).orTimeout(5, SECONDS).join()) {
        System.out.println(reply.segment().getString(0));
      }

      server.drain(Duration.ofSeconds(30)).join();
    }
  }
}
