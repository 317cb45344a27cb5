package dev.ucxjava.bench.side;

import dev.ucxjava.ActiveMessage;
import dev.ucxjava.cli.Failure;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;

/** Active messages: the server's handler sends one back, and the client's wakes the caller. */
@SuppressWarnings("FutureReturnValueIgnored") // failures reach the caller through the answer
final class MessageSide extends FutureSide {
  private static final int ONE_WAY = 1;
  private static final int PING = 2;
  private static final int PONG = 3;

  private volatile CompletableFuture<Boolean> answer = new CompletableFuture<>();

  MessageSide(Workload workload, Place place) {
    super(workload, place);
    worker.onMessage(ONE_WAY, this::take);
    worker.onMessage(PING, message -> take(message).thenCompose(_ -> send(PONG)));
    worker.onMessage(PONG, message -> take(message).thenRun(() -> answer.complete(true)));
  }

  @Override
  public void connect(String offer) {
    super.connect(offer);
    endpoint()
        .closed()
        .whenComplete(
            (_, failure) ->
                answer.completeExceptionally(
                    failure != null ? failure : Failure.failed("the peer closed the connection")));
  }

  @Override
  CompletableFuture<?> startSend() {
    return send(ONE_WAY);
  }

  @Override
  public void ping() {
    answer = new CompletableFuture<>();
    send(PING).join();
    answer.join();
  }

  @Override
  public boolean answersByItself() {
    return place.server();
  }

  private CompletionStage<?> take(ActiveMessage message) {
    return message.receiveInto(buffers.in);
  }

  private CompletableFuture<?> send(int id) {
    return endpoint().sendMessage(id, MemorySegment.NULL, buffers.out);
  }
}
