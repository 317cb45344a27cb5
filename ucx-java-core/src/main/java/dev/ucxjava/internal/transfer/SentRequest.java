package dev.ucxjava.internal.transfer;

import dev.ucxjava.internal.connection.Operation;
import dev.ucxjava.internal.connection.Outcome;
import org.jspecify.annotations.Nullable;

/**
 * The send of a request, for as long as a lane may read its body. The request's one future lets the
 * user change that, so the receive of the reply {@linkplain ReceiveOperation#follow follows} it.
 */
final class SentRequest implements Outcome {
  @Nullable ReceiveOperation follower;

  private @Nullable Operation send;

  SentRequest(Operation send) {
    this.send = send;
  }

  boolean isUnfinished() {
    return send != null;
  }

  /** A send that waits for credit is dropped; one that a lane has goes on unobserved. */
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
