package dev.ucxjava.internal.lane.socket;

import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.os.Errno;
import java.util.Objects;

/** Why a connection's socket is given up. It is thrown and caught within this package. */
final class Refusal extends Exception {
  private static final long serialVersionUID = 1L;

  final UcxStatus status;

  /** The reason is a clause about the peer. */
  Refusal(UcxStatus status, String reason) {
    super(reason, null, false, false);
    this.status = status;
  }

  static Refusal ofError(int error) {
    String reason = error == Errno.REFUSED ? "nothing listens there" : Errno.describe(error);
    return new Refusal(Errno.statusOf(error), reason);
  }

  static Refusal violation(String what) {
    return new Refusal(UcxStatus.UNSUPPORTED, "it does not speak this library's protocol: " + what);
  }

  String reason() {
    return Objects.requireNonNull(getMessage());
  }
}
