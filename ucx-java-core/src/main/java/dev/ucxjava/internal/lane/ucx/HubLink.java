package dev.ucxjava.internal.lane.ucx;

import dev.ucxjava.UcxException;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.lane.Lane;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A hub's endpoint to one peer, which all its pipes to that peer share.
 *
 * <p>UCX pairs the nth endpoint from one worker to another with the nth in the opposite direction,
 * and the close of either breaks both. So each side says which it means to use, and both take the
 * later one.
 */
final class HubLink implements Lane.User {
  /** The most endpoints of the peer's that are made up for, where this side never heard of them. */
  private static final int MOST_MISSED = 1024;

  private final Hub hub;
  private final List<UcxPipe> pipes = new ArrayList<>();
  private long peerHub;
  private long endpointsMade;
  private @Nullable UcxLane endpoint;

  HubLink(Hub hub) {
    this.hub = hub;
  }

  /** The hub of the peer's that {@link #ordinal()} counts towards, or 0. */
  long peerHub() {
    return peerHub;
  }

  /** Which endpoint a new pipe would use. */
  long ordinal() {
    return endpoint != null && endpoint.isUsable() ? endpointsMade - 1 : endpointsMade;
  }

  void add(UcxPipe pipe) {
    pipes.add(pipe);
  }

  void remove(UcxPipe pipe) {
    pipes.remove(pipe);
    if (pipes.isEmpty()) {
      hub.review(this);
    }
  }

  /** The endpoint with at least that ordinal to that hub, which is made if need be. */
  UcxLane connect(long toHub, byte[] address, long ordinal) {
    long wanted = toHub == peerHub ? Math.max(ordinal, ordinal()) : ordinal;
    if (endpoint != null && toHub == peerHub && wanted == endpointsMade - 1) {
      return endpoint;
    }
    // The peer is done with the present one.
    lose(UcxStatus.CONNECTION_RESET.code(), null);
    close();
    if (toHub != peerHub) {
      peerHub = toHub;
      endpointsMade = 0;
    }
    if (wanted - endpointsMade > MOST_MISSED) {
      throw new UcxException(
          "the two sides' counts of endpoints are far apart", UcxStatus.OUT_OF_RANGE);
    }
    while (endpointsMade < wanted) {
      hub.cut(make(address));
    }
    UcxLane made = make(address);
    made.reportTo(this);
    endpoint = made;
    return made;
  }

  void closeIfUnused() {
    if (pipes.isEmpty() || (endpoint != null && !endpoint.isUsable())) {
      close();
    }
  }

  @Override
  public void lose(int status, @Nullable String reason) {
    hub.review(this);
    for (UcxPipe pipe : List.copyOf(pipes)) {
      if (pipe.uses(endpoint)) {
        pipe.broke(status, reason);
      }
    }
  }

  @Override
  public String toString() {
    return pipes.isEmpty() ? "a peer" : pipes.getFirst().toString();
  }

  private UcxLane make(byte[] address) {
    UcxLane made = hub.network.link(address);
    endpointsMade++;
    return made;
  }

  private void close() {
    UcxLane closing = endpoint;
    endpoint = null;
    if (closing != null) {
      hub.cut(closing);
    }
  }
}
