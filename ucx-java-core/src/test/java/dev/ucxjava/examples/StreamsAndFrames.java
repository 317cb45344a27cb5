package dev.ucxjava.examples;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ucxjava.ActiveMessage;
import dev.ucxjava.Buffer;
import dev.ucxjava.Context;
import dev.ucxjava.Endpoint;
import dev.ucxjava.Frame;
import dev.ucxjava.FrameList;
import dev.ucxjava.IncomingFrames;
import dev.ucxjava.Listener;
import dev.ucxjava.Worker;
import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.channels.Channels;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;

/** The snippets of docs/streams-and-frames.md. */
public final class StreamsAndFrames {
  private static final long TAG = 1;
  private static final int EVENTS = 1;

  private StreamsAndFrames() {}

  public static void main(String[] arguments) throws IOException {
    try (Context context = Context.create();
        Worker worker = context.newWorker();
        Arena arena = context.newArena()) {
      CompletableFuture<Endpoint> accepted = new CompletableFuture<>();
      Listener listener = worker.listen(new InetSocketAddress("127.0.0.1", 0), accepted::complete);
      Endpoint client = worker.connect(listener.localAddress()).join();
      Endpoint server = accepted.join();
      MemorySegment head = bytes("head ");
      MemorySegment body = bytes("body");

      client.scatterGather().send(TAG, List.of(head, body));
      System.out.println(text(server.receive(TAG, arena).join()));

      client.frames().send(TAG, List.of(head, body));
      try (IncomingFrames incoming = server.frames().claim(TAG).join()) {
        System.out.println(incoming.frames().stream().map(Frame::size).toList());
        FrameList list = incoming.receive(frame -> arena.allocate(frame.size())).join();
        System.out.println(text(list.segments().getLast()));
      }

      Flow.Publisher<Buffer> events = worker.publisher(EVENTS, ActiveMessage::receive);
      client.sendMessage(EVENTS, MemorySegment.NULL, bytes("event"));
      System.out.println(first(events).join());

      client.stream().send(head);
      client.stream().send(body);
      client.stream().shutdownOutput();
      try (InputStream in = Channels.newInputStream(server.stream().asChannel())) {
        System.out.println(new String(in.readAllBytes(), UTF_8));
      }
    }
  }

  private static CompletableFuture<String> first(Flow.Publisher<Buffer> publisher) {
    CompletableFuture<String> first = new CompletableFuture<>();
    publisher.subscribe(
        new Flow.Subscriber<>() {
          @Override
          public void onSubscribe(Flow.Subscription subscription) {
            subscription.request(1);
          }

          @Override
          public void onNext(Buffer item) {
            try (item) {
              first.complete(text(item.segment()));
            }
          }

          @Override
          public void onError(Throwable failure) {
            first.completeExceptionally(failure);
          }

          @Override
          public void onComplete() {
            first.cancel(false);
          }
        });
    return first;
  }

  private static MemorySegment bytes(String text) {
    return MemorySegment.ofArray(text.getBytes(UTF_8));
  }

  private static String text(MemorySegment segment) {
    return new String(segment.toArray(JAVA_BYTE), UTF_8);
  }
}
