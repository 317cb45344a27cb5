package dev.ucxjava.cli.repro;

import dev.ucxjava.Buffer;
import dev.ucxjava.Endpoint;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * Sees whether a message travels eagerly or by rendezvous, which UCX does not tell and its settings
 * do not prove. The receiver leaves the message alone while later ones go there and back. An eager
 * send completes meanwhile; a rendezvous send cannot.
 */
final class ProtocolProbe {
  static final String EAGER = "eager";
  static final String RENDEZVOUS = "rendezvous";

  /** For the last pieces of an eager message, which a second lane may carry after the probe. */
  private static final long GRACE_MILLIS = 500;

  private final long tag;

  /** The probe's own messages have another tag than the one that it watches. */
  ProtocolProbe(long watchedTag) {
    this.tag = watchedTag ^ 2;
  }

  /** The sender's part, just after it has started the send. */
  String observe(Endpoint receiver, CompletableFuture<?> sent) {
    signal(receiver).join();
    awaitSignal(receiver).join();
    String protocol =
        sent.thenApply(_ -> EAGER)
            .completeOnTimeout(RENDEZVOUS, GRACE_MILLIS, TimeUnit.MILLISECONDS)
            .join();
    signal(receiver).join();
    return protocol;
  }

  /** The receiver's part. It may receive the watched message once this has completed. */
  CompletableFuture<?> answer(Endpoint sender) {
    return awaitSignal(sender)
        .thenCompose(_ -> signal(sender))
        .thenCompose(_ -> awaitSignal(sender));
  }

  private CompletableFuture<?> signal(Endpoint peer) {
    return peer.send(tag, MemorySegment.NULL);
  }

  private CompletableFuture<?> awaitSignal(Endpoint peer) {
    return peer.receive(tag).thenAccept(Buffer::close);
  }
}
