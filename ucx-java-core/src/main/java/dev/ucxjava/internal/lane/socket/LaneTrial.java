package dev.ucxjava.internal.lane.socket;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ucxjava.UcxException;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.lane.socket.RecordSocket.RecordType;
import dev.ucxjava.internal.lane.ucx.Hubs;
import dev.ucxjava.internal.lane.ucx.LaneKind;
import dev.ucxjava.internal.lane.ucx.UcxPipe;
import java.nio.ByteBuffer;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Proves a UCX pipe by a message each way. Both sides do the same: each says either that it has
 * heard the other or that it falls back, and only if both have heard does the pipe carry the data.
 */
final class LaneTrial implements Phase, UcxPipe.Trial {
  private static final int LONGEST_REASON = 400;

  private enum State {
    TRYING,
    HAS_HEARD,
    FALLING_BACK
  }

  private final SocketLane lane;
  private final LaneKind kind;
  private final long timeoutNanos;
  private State state = State.TRYING;
  private @Nullable UcxPipe pipe;
  private boolean connected;
  private boolean peerHasHeard;
  private @Nullable String failure;

  LaneTrial(SocketLane lane, LaneKind kind, Duration connectTimeout) {
    this.lane = lane;
    this.kind = kind;
    this.timeoutNanos = connectTimeout.toNanos() / 2;
  }

  void start(Hubs hubs, long peer) throws Refusal {
    if (kind == LaneKind.SHARED_MEMORY && lane.isClientFromElsewhere()) {
      fallBack("the client's address is not one of this host's");
      return;
    }
    try {
      pipe = hubs.reserve(kind, peer, lane, this);
    } catch (UcxException e) {
      fallBack(e.getMessage());
      return;
    }
    lane.records().write(RecordType.TICKET, pipe.ticket());
  }

  @Override
  public void ready() throws Refusal {
    if (!advance()) {
      RecordSocket.Arrived record = lane.records().read(true);
      if (record != null) {
        read(record);
      }
    }
  }

  @Override
  public void tick(long elapsed) throws Refusal {
    if (state == State.TRYING && elapsed >= timeoutNanos) {
      fallBack("nothing came through within half of the connectTimeout");
    }
  }

  @Override
  public void close() {
    if (pipe != null) {
      pipe.close();
      pipe = null;
    }
  }

  @Override
  public void peerHeard() {
    lane.callSoon();
  }

  @Override
  public void failed(String reason) {
    failure = failure == null ? reason : failure;
    lane.callSoon();
  }

  private void read(RecordSocket.Arrived record) throws Refusal {
    switch (record.type()) {
      case TICKET -> connect(record.contents());
      case HEARD -> peerHasHeard = true;
      case FALL_BACK -> {
        // It stays one line of the log, whatever the peer has put in it.
        String reason = UTF_8.decode(record.contents()).toString().replaceAll("\\p{Cntrl}", " ");
        fallBack("at the peer, " + reason);
        lane.useSocket(name() + " failed: " + failure, true);
        return;
      }
      default ->
          throw Refusal.violation("it sent " + record.type() + " during the trial of a lane");
    }
    var _ = advance();
  }

  private void connect(ByteBuffer ticket) throws Refusal {
    if (connected) {
      throw Refusal.violation("it sent a second ticket");
    }
    connected = true;
    try {
      if (pipe != null) {
        pipe.connect(ticket);
      }
    } catch (UcxException e) {
      fallBack(e.getMessage());
    }
  }

  /** Acts on what the pipe has reported. Returns whether the trial is over. */
  private boolean advance() throws Refusal {
    if (state == State.TRYING && failure != null) {
      fallBack(failure);
    } else if (state == State.TRYING && pipe != null && pipe.hasHeardPeer()) {
      state = State.HAS_HEARD;
      lane.records().write(RecordType.HEARD);
    }
    if (state != State.HAS_HEARD || !peerHasHeard || pipe == null) {
      return false;
    }
    if (failure != null) {
      throw new Refusal(UcxStatus.CONNECTION_RESET, name() + " failed: " + failure);
    }
    lane.usePipe(pipe);
    return true;
  }

  private void fallBack(@Nullable String reason) throws Refusal {
    if (state != State.FALLING_BACK) {
      state = State.FALLING_BACK;
      String text = String.valueOf(reason);
      failure = text.substring(0, Math.min(text.length(), LONGEST_REASON));
      close();
      lane.records().write(RecordType.FALL_BACK, failure.getBytes(UTF_8));
    }
  }

  private String name() {
    return switch (kind) {
      case SHARED_MEMORY -> "shared memory";
      case RDMA -> "RDMA";
      default -> "UCX's TCP";
    };
  }
}
