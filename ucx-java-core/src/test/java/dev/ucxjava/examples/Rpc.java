package dev.ucxjava.examples;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ucxjava.ActiveMessage;
import dev.ucxjava.Buffer;
import dev.ucxjava.Context;
import dev.ucxjava.Endpoint;
import dev.ucxjava.Listener;
import dev.ucxjava.Worker;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/** Remote procedure calls: an active message id for each procedure, and a reply or a rejection. */
public final class Rpc {
  private static final int MAXIMUM = 1;

  private Rpc() {}

  public static void main(String[] arguments) {
    try (Context context = Context.create();
        Worker server = context.newWorker();
        Worker client = context.newWorker()) {
      server.onMessage(MAXIMUM, call -> call.receive().thenAccept(body -> answer(call, body)));
      Listener listener = server.listen(new InetSocketAddress("127.0.0.1", 0), _ -> {});

      try (Endpoint endpoint = client.connect(listener.localAddress()).join()) {
        // Calls overlap, and each gets its own reply.
        CompletableFuture<Long> first = maximum(endpoint, 3, 14, 1);
        CompletableFuture<Long> second = maximum(endpoint, -5, -9);
        System.out.println(first.join() + " and " + second.join());
        maximum(endpoint).join();
      } catch (CompletionException e) {
        System.out.println(e.getCause().getMessage());
      }
    }
  }

  private static CompletableFuture<Long> maximum(Endpoint server, long... numbers) {
    MemorySegment result = MemorySegment.ofArray(new long[1]);
    return server
        .request(MAXIMUM, MemorySegment.NULL, MemorySegment.ofArray(numbers), result)
        .thenApply(_ -> result.get(JAVA_LONG, 0));
  }

  private static void answer(ActiveMessage call, Buffer body) {
    try (body) {
      Arrays.stream(body.segment().toArray(JAVA_LONG))
          .max()
          .ifPresentOrElse(
              maximum -> call.reply(MemorySegment.ofArray(new long[] {maximum})),
              () -> call.reject("no numbers"));
    }
  }
}
