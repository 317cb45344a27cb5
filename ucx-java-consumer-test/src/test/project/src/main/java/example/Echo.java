package example;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ucxjava.Buffer;
import dev.ucxjava.Context;
import dev.ucxjava.Endpoint;
import dev.ucxjava.Listener;
import dev.ucxjava.UcxInstallation;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;

/** Sends a message there and back, and says which UCX carried it. */
public final class Echo {
  private Echo() {}

  public static void main(String[] arguments) {
    try (Context context = Context.create()) {
      Listener listener =
          context.newWorker().listen(new InetSocketAddress("127.0.0.1", 0), Echo::answer);
      Endpoint endpoint = context.newWorker().connect(listener.localAddress()).join();
      endpoint.send(1, MemorySegment.ofArray("hello\0".getBytes(UTF_8))).join();
      try (Buffer echo = endpoint.receive(1).join()) {
        UcxInstallation ucx = UcxInstallation.load();
        System.out.println(
            echo.segment().getString(0) + " from " + ucx.source() + " " + ucx.path());
      }
    }
  }

  private static void answer(Endpoint peer) {
    peer.receive(1)
        .thenAccept(
            message -> {
              try (message) {
                peer.send(1, message.segment());
              }
            });
  }
}
