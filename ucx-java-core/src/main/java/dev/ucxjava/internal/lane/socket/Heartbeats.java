package dev.ucxjava.internal.lane.socket;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import dev.ucxjava.internal.lane.ucx.UcxPipe;
import java.nio.ByteBuffer;

/** The socket of a connection whose data UCX carries: it tells of the peer's life, and its end. */
final class Heartbeats implements Phase {
  private static final int MOST_AT_ONCE = 16;

  private final RecordSocket records;
  private final UcxPipe pipe;
  private long heard;

  /** How many chunks the peer had posted at its last heartbeat. */
  private long promised;

  Heartbeats(RecordSocket records, UcxPipe pipe) {
    this.records = records;
    this.pipe = pipe;
  }

  long heard() {
    return heard;
  }

  void send() throws Refusal {
    byte[] count =
        ByteBuffer.allocate(Long.BYTES).order(LITTLE_ENDIAN).putLong(pipe.chunksPosted()).array();
    records.write(RecordSocket.RecordType.HEARTBEAT, count);
  }

  @Override
  public void ready() throws Refusal {
    for (int i = 0; i < MOST_AT_ONCE; i++) {
      RecordSocket.Arrived record = records.read(true);
      if (record == null) {
        return;
      }
      if (record.type() != RecordSocket.RecordType.HEARTBEAT) {
        throw Refusal.violation("it sent " + record.type() + " on an open connection");
      }
      // A live socket must not hide a pipe that is stuck.
      if (pipe.chunksReceived() >= promised) {
        heard++;
      }
      promised = record.contents().getLong();
    }
  }
}
