package dev.ucxjava.internal.lane.socket;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.os.Errno;
import dev.ucxjava.internal.os.TcpSocket;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A connection's socket for as long as it carries a greeting and records. It never reads past the
 * one that is asked for, as frames may follow.
 */
final class RecordSocket {
  /** The ordinal is the number on the wire. */
  enum RecordType {
    /** The client's proof and {@link Introduction}. */
    INTRODUCTION,
    /** The server's. */
    WELCOME,
    REJECTED,
    WRONG_SECRET,
    /** The server has dialled the client too, and that dial is the one to last. */
    CROSSED,
    /** What the other side's UCX pipe needs to reach this one's. */
    TICKET,
    /** This side has heard the other on UCX. */
    HEARD,
    /** This side will use the socket, for the reason that follows. It is its last record. */
    FALL_BACK,
    /** How many chunks this side has given to UCX. */
    HEARTBEAT;

    private static final RecordType[] ALL = values();
  }

  /** The contents are valid until the next read. */
  record Arrived(RecordType type, ByteBuffer contents) {}

  private static final int HEAD_SIZE = 2 * Short.BYTES;

  /** Room for the address of a UCX worker with all the devices that it can have. */
  private static final int LONGEST = 16 << 10;

  /** All that a peer has to say before it has proved anything. */
  private static final int LONGEST_UNPROVED = 256;

  final TcpSocket socket;

  private final ByteBuffer head = ByteBuffer.allocate(HEAD_SIZE).order(LITTLE_ENDIAN);
  private ByteBuffer contents = ByteBuffer.allocate(Greeting.SIZE).order(LITTLE_ENDIAN);
  private @Nullable RecordType type;

  RecordSocket(TcpSocket socket) {
    this.socket = socket;
  }

  /** Null until all of it has come. */
  @Nullable Greeting readGreeting() throws Refusal {
    boolean whole = fill(contents);
    Greeting.checkStart(contents.array(), contents.position());
    return whole ? new Greeting(contents.array().clone()) : null;
  }

  /** Null until all of it has come. */
  @Nullable Arrived read(boolean proved) throws Refusal {
    if (type == null) {
      if (!fill(head)) {
        return null;
      }
      int number = Short.toUnsignedInt(head.getShort(0));
      int length = Short.toUnsignedInt(head.getShort(Short.BYTES));
      if (number >= RecordType.ALL.length || length > (proved ? LONGEST : LONGEST_UNPROVED)) {
        throw Refusal.violation(
            "it sent a record of type " + number + " with " + length + " bytes");
      }
      type = RecordType.ALL[number];
      contents =
          length <= contents.capacity()
              ? contents
              : ByteBuffer.allocate(length).order(LITTLE_ENDIAN);
      contents.clear().limit(length);
    }
    if (!fill(contents)) {
      return null;
    }
    Arrived record = new Arrived(type, contents.flip());
    type = null;
    head.clear();
    return record;
  }

  /** Returns false if the socket is still connecting. */
  boolean greet(Greeting greeting) throws Refusal {
    int result = socket.write(greeting.bytes());
    if (Errno.isTransient(result)) {
      return false;
    }
    requireWhole(result, Greeting.SIZE);
    return true;
  }

  void write(RecordType written) throws Refusal {
    write(written, new byte[0]);
  }

  /** Records are few and short, so a socket that has no room for one is as good as lost. */
  @SuppressWarnings("EnumOrdinal")
  void write(RecordType written, byte[] bytes) throws Refusal {
    ByteBuffer record = ByteBuffer.allocate(HEAD_SIZE + bytes.length).order(LITTLE_ENDIAN);
    record.putShort((short) written.ordinal()).putShort((short) bytes.length).put(bytes);
    requireWhole(socket.write(record.array()), record.capacity());
  }

  private boolean fill(ByteBuffer buffer) throws Refusal {
    if (buffer.hasRemaining()) {
      int result = socket.read(buffer);
      if (result == 0) {
        throw new Refusal(UcxStatus.CONNECTION_RESET, "it closed the connection");
      }
      if (result < 0 && !Errno.isTransient(result)) {
        throw Refusal.ofError(result);
      }
    }
    return !buffer.hasRemaining();
  }

  private static void requireWhole(int result, int size) throws Refusal {
    if (result < 0 && !Errno.isTransient(result)) {
      throw Refusal.ofError(result);
    }
    if (result != size) {
      throw new Refusal(UcxStatus.TIMED_OUT, "it does not read its socket");
    }
  }
}
