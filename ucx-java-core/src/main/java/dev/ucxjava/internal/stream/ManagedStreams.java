package dev.ucxjava.internal.stream;

import dev.ucxjava.UcxException;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.Operation;
import dev.ucxjava.internal.connection.Outcome;
import dev.ucxjava.internal.lane.Arrivals;
import dev.ucxjava.internal.transfer.InboundMessage;
import dev.ucxjava.internal.transfer.Mailbox;
import dev.ucxjava.internal.transfer.ReceiveOperation;
import dev.ucxjava.internal.transfer.Receiver;
import dev.ucxjava.internal.transfer.SendForm;
import dev.ucxjava.internal.transfer.Transfers;
import dev.ucxjava.internal.transfer.WireFormat;
import org.jspecify.annotations.Nullable;

/**
 * A stream as a series of tag messages, its pieces. One is fetched only when a read needs it, so
 * unread bytes hold the sender's credit: straight into the read's memory if it fits, and otherwise
 * into the buffer.
 */
public final class ManagedStreams extends Streams {
  /** Bounds what a reader with a small segment has to buffer. */
  private static final long LARGEST_PIECE = 4 << 20;

  public ManagedStreams(Transfers transfers, Arrivals arrivals) {
    super(transfers, arrivals, SendForm.TAGGED);
  }

  @Override
  public long largestPiece(Connection to) {
    return Math.clamp(to.flow().peerMaxMessageSize(), 1, LARGEST_PIECE);
  }

  @Override
  StreamReader newReader(Connection connection) {
    return new PieceReader(this, connection);
  }

  private static final class PieceReader extends StreamReader {
    private final Receiver receiver;
    private final Mailbox mailbox;
    private final Outcome onClaimed = this::claimed;
    private final Outcome onFetched = this::fetched;

    /** The receive that waits for the next piece. */
    private @Nullable Operation claim;

    private boolean fetching;

    PieceReader(Streams streams, Connection connection) {
      super(streams, connection);
      this.receiver = streams.transfers.receiver();
      this.mailbox = streams.transfers.mailbox();
    }

    @Override
    boolean isBusy() {
      return fetching;
    }

    @Override
    boolean askForBytes(StreamRead read) {
      if (claim != null) {
        return false;
      }
      ReceiveOperation next = receiver.prepare().claiming();
      claim = receiver.post(next, connection, WireFormat.STREAM_TAG, ReceiveOperation.EXACT);
      next.attach(onClaimed, 0);
      return true;
    }

    @Override
    void stopAsking() {
      if (claim != null) {
        claim.withdraw();
        claim = null;
      }
    }

    @Override
    boolean hasWaitingBytesFor(StreamRead read) {
      InboundMessage next =
          receiver.peek(connection, WireFormat.STREAM_TAG, ReceiveOperation.EXACT);
      return next != null && next.size() > 0 && next.size() <= read.room();
    }

    private void claimed(Operation ended) {
      claim = null;
      UcxException failure = ended.failure();
      if (failure == null) {
        fetch(((ReceiveOperation) ended).claimed());
      } else if (connection.failure() == null
          && !connection.isReleased()
          && !operations.isClosed()) {
        // The peer has closed in order, and all that it sent has been read.
        reachEnd();
      } else {
        breakOff(failure);
      }
      pump();
    }

    private void fetch(InboundMessage piece) {
      if (piece.size() == 0) {
        reachEnd();
        mailbox.drop(piece);
        return;
      }
      ReceiveOperation receive = receiver.prepare();
      StreamRead read = oldestRead();
      if (read != null && buffer.isEmpty() && piece.size() <= read.room()) {
        read.lendTo(receive);
      }
      fetching = true;
      receiver.fetch(receive, piece).attach(onFetched, 0);
    }

    private void fetched(Operation ended) {
      fetching = false;
      UcxException failure = ended.failure();
      StreamRead read = oldestRead();
      if (read != null && read.isAwaited()) {
        read.takeBackFilled(failure == null ? ended.size() : 0);
      } else if (failure == null && !isBroken()) {
        buffer.addLast(((ReceiveOperation) ended).takeBlock(), ended.size());
      }
      if (failure != null) {
        breakOff(failure);
      }
      pump();
    }
  }
}
