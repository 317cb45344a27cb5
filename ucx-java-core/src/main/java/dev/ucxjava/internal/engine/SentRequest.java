package dev.ucxjava.internal.engine;

import org.jspecify.annotations.Nullable;

/**
 * The send of a request, for as long as UCX may read its body. The request's one future lets the
 * user change that, so the receive of the reply {@linkplain Receive#follow follows} it.
 */
final class SentRequest implements Outcome {
  @Nullable Receive follower;

  private @Nullable Send send;

  SentRequest(Send send) {
    this.send = send;
  }

  boolean isUnfinished() {
    return send != null;
  }

  /** A send that waits for credit is dropped; one that UCX has goes on unobserved. */
  void withdraw() {
    follower = null;
    if (send != null) {
      send.withdraw();
      send = null;
    }
  }

  @Override
  public void ended(Operation ended) {
    send = null;
    if (follower != null) {
      follower.requestEnded(ended.failure());
    }
  }
}
