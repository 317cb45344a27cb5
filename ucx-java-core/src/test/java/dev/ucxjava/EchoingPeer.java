package dev.ucxjava;

import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Route;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.BooleanSupplier;

/** The other process of {@link BetweenProcessesTest}. It runs until its input ends. */
final class EchoingPeer {
  /** As a tag and as an id: what comes is sent back. */
  static final int ECHO = 1;

  /** The tag of lists of frames that are sent back. */
  static final int FRAMES = 2;

  /** The id of messages that are rejected. */
  static final int REJECT = 3;

  /** As a tag and as an id: what comes is never taken. */
  static final int IGNORE = 4;

  /** A message with this id asks for two large messages on this tag, and one on this id. */
  static final int OFFER = 5;

  /** A message with this id asks for one on {@link #IGNORE} to be taken after all. */
  static final int RELENT = 6;

  /** Too large for UCX to send without the receiver's help. */
  static final int LARGE = 16 << 20;

  private EchoingPeer() {}

  static Worker newWorker(Context context, Wire wire) {
    return context.workerBuilder().wire(wire).receiveWindow(1L << 30).build();
  }

  static void main(String[] arguments) throws IOException {
    try (Context context = Route.valueOf(arguments[0]).context()) {
      Worker worker = newWorker(context, Wire.valueOf(arguments[1]));
      MemorySegment large = context.allocate(LARGE).segment();
      worker.onMessage(ECHO, EchoingPeer::echo);
      worker.onMessage(IGNORE, _ -> new CompletableFuture<>());
      worker.onMessage(RELENT, _ -> worker.receive(IGNORE).thenAccept(Buffer::close));
      worker.onMessage(OFFER, message -> offer(message.sender().orElseThrow(), large));
      worker.onMessage(
          REJECT,
          message -> {
            message.reject("not today");
            return null;
          });
      Listener listener = worker.listen(Pair.ANY_PORT, peer -> serve(peer, context));
      System.out.println("port " + listener.localAddress().getPort());
      System.in.readAllBytes();
    }
  }

  private static CompletableFuture<Void> echo(ActiveMessage message) {
    Endpoint peer = message.sender().orElseThrow();
    MemorySegment header = Bytes.of(message.isRendezvous() ? "rendezvous" : "eager");
    return message
        .receive()
        .thenAccept(
            body -> {
              try (body) {
                peer.sendMessage(ECHO, header, body.segment());
              }
            });
  }

  private static CompletableFuture<Void> offer(Endpoint peer, MemorySegment large) {
    peer.frames().send(FRAMES, List.of(Bytes.of("small"), large));
    peer.sendMessage(OFFER, MemorySegment.NULL, large, Delivery.RENDEZVOUS);
    peer.send(OFFER, large);
    peer.send(OFFER, large);
    return peer.stream().send(Bytes.of("half"));
  }

  private static void serve(Endpoint peer, Context context) {
    repeat(
        () -> {
          try (Buffer message = peer.receive(ECHO).join()) {
            peer.send(ECHO, message.segment());
            return true;
          }
        });
    repeat(
        () -> {
          try (FrameList list = peer.frames().receive(FRAMES).join()) {
            peer.frames().send(FRAMES, list.segments());
            return true;
          }
        });
    MemorySegment buffer = context.allocate(100_000).segment();
    repeat(
        () -> {
          long size = peer.stream().receive(buffer).join();
          ByteStream out = peer.stream();
          (size < 0 ? out.shutdownOutput() : out.send(buffer.asSlice(0, size))).join();
          return size >= 0;
        });
  }

  private static void repeat(BooleanSupplier step) {
    Thread.startVirtualThread(
        () -> {
          try {
            for (boolean more = true; more; ) {
              more = step.getAsBoolean();
            }
          } catch (CompletionException expected) {
            // The connection has ended.
          }
        });
  }
}
