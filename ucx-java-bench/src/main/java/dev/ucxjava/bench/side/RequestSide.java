package dev.ucxjava.bench.side;

import dev.ucxjava.ActiveMessage;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;

/** Requests, which the server's handler receives and answers with as many bytes. */
final class RequestSide extends FutureSide {
  private static final int ID = 1;

  RequestSide(Workload workload, Place place) {
    super(workload, place);
    worker.onMessage(ID, this::answer);
  }

  @Override
  CompletableFuture<?> startSend() {
    return endpoint().request(ID, MemorySegment.NULL, buffers.out, buffers.in);
  }

  @Override
  public void ping() {
    startSend().join();
  }

  @Override
  public boolean answersByItself() {
    return place.server();
  }

  private CompletionStage<?> answer(ActiveMessage request) {
    return request.receiveInto(buffers.in).thenCompose(_ -> request.reply(buffers.out));
  }
}
