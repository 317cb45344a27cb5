package dev.ucxjava.internal.stream;

import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.lane.Lane;
import dev.ucxjava.internal.lane.PlainNetwork;
import dev.ucxjava.internal.memory.PoolFullException;
import dev.ucxjava.internal.transfer.Mailbox;
import dev.ucxjava.internal.transfer.SendForm;
import dev.ucxjava.internal.transfer.Transfers;
import java.lang.foreign.MemorySegment;
import java.util.function.Function;

/**
 * The lane's own stream, whose fragments are taken as they come. They cannot stay with UCX, which
 * drops them when the peer closes and cannot cancel a receive.
 */
public final class PlainStreams extends Streams {
  private final PlainNetwork network;
  private final Function<Lane.User, PlainNetwork.StreamSink> sinks = this::sinkOf;

  public PlainStreams(Transfers transfers, PlainNetwork network) {
    super(transfers, network.arrivals(), SendForm.STREAM);
    this.network = network;
  }

  @Override
  public long largestPiece(Connection to) {
    return Long.MAX_VALUE;
  }

  /** Takes over what has arrived, and returns whether there was any. */
  public boolean drain() {
    return network.drainStreams(sinks);
  }

  @Override
  StreamReader newReader(Connection connection) {
    return new FragmentReader(this, connection);
  }

  private PlainNetwork.StreamSink sinkOf(Lane.User user) {
    return (FragmentReader) readerOf((Connection) user);
  }

  private static final class FragmentReader extends StreamReader
      implements PlainNetwork.StreamSink {
    private final Mailbox mailbox;

    FragmentReader(Streams streams, Connection connection) {
      super(streams, connection);
      this.mailbox = streams.transfers.mailbox();
    }

    @Override
    public void arrived(MemorySegment memory, long offset, long size) {
      mailbox.countArrival(connection, size);
      if (isBroken()) {
        return;
      }
      StreamRead read = oldestRead();
      long taken = read != null && buffer.isEmpty() ? read.put(memory, offset, size) : 0;
      if (taken < size) {
        try {
          buffer.append(memory, offset + taken, size - taken);
        } catch (OutOfMemoryError | PoolFullException e) {
          lose(e);
        }
        pump();
      }
    }

    @Override
    public void caughtUp() {
      pump();
    }

    @Override
    boolean askForBytes(StreamRead read) {
      if (connection.hasEnded()) {
        fail(read, connection.cutShort(read.describe()));
        return true;
      }
      // No receive stands for it in reports. The connection's end pumps first.
      read.enlist();
      return false;
    }
  }
}
