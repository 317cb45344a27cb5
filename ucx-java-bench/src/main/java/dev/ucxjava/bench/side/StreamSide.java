package dev.ucxjava.bench.side;

import java.util.concurrent.CompletableFuture;

/** The endpoint's byte stream, read in pieces of the size that was sent. */
final class StreamSide extends FutureSide {
  StreamSide(Workload workload, Place place) {
    super(workload, place);
  }

  @Override
  CompletableFuture<?> startSend() {
    return endpoint().stream().send(buffers.out);
  }

  @Override
  CompletableFuture<?> startReceive() {
    return endpoint().stream().receiveAll(buffers.in);
  }
}
