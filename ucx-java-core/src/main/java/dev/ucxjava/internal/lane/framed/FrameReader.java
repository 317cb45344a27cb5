package dev.ucxjava.internal.lane.framed;

import dev.ucxjava.internal.memory.Place;
import dev.ucxjava.internal.os.NativeMemory;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Cuts the bytes of a pipe into frames. A step gets only as many frames as it would if each had
 * come alone, or a burst would outrun the receives that are posted for it.
 */
final class FrameReader {
  /** What is made of the frames. */
  interface Handler {
    /**
     * The header is valid only during this call, and so is the body if {@code bodyIsHere}. Returns
     * where a body goes that follows in the stream, or null if it has been dealt with or is none.
     */
    @Nullable Body frameArrived(
        FrameType type, long word, long label, long header, boolean bodyIsHere);

    /** As {@link ManagedNetwork.Sink#deliverAtOnce}. */
    boolean deliverAtOnce(long tag, long address, long size);

    void violated(String what);

    /** A frame has been lost halfway. It must not allocate. */
    void ranOutOfHeap();
  }

  private static final int FRAMES_PER_STEP = 16;
  private static final long LARGEST_LEFT_UNREAD = 1024;

  /** Before the lane is ready, a peer has nothing to send but its hello. */
  private static final long MOST_EARLY_BYTES = 4096;

  private enum State {
    /** The lane is not ready, so bytes only wait. */
    EARLY,
    READING,
    /** It has whole frames left, and a turn in the next step. */
    BEHIND,
    /** It can make nothing of further bytes. */
    STOPPED,
    CLOSED
  }

  private final Framing framing;
  private final Handler handler;
  private final Backlog backlog = new Backlog();
  private State state = State.EARLY;
  private boolean parsing;

  /** Whether the user has taken a message since this last left one unread for it. */
  private boolean beingTaken;

  /** Whether it is among those that the next step gives a turn. */
  private boolean hasTurn;

  private long bytesRead;

  /** The bytes of a body that have yet to come, and where they go; nowhere if that is null. */
  private long bodyLeft;

  private @Nullable Body body;

  FrameReader(Framing framing, Handler handler) {
    this.framing = framing;
    this.handler = handler;
  }

  void start() {
    if (state != State.EARLY) {
      return;
    }
    state = State.READING;
    if (!backlog.isEmpty()) {
      fallBehind();
    }
  }

  long bytesRead() {
    return bytesRead;
  }

  boolean isBehind() {
    return state == State.BEHIND;
  }

  boolean hasStopped() {
    return state == State.STOPPED;
  }

  /** Takes a tag message that has come outside the stream, unless that has to be read first. */
  boolean deliverAtOnce(long tag, long address, long size) {
    if (state != State.READING || bodyLeft > 0 || !backlog.isEmpty()) {
      return false;
    }
    try {
      if (!handler.deliverAtOnce(tag, address, size)) {
        return false;
      }
    } catch (OutOfMemoryError e) {
      handler.ranOutOfHeap();
      throw e;
    }
    bytesRead += FrameType.HEAD_SIZE + size;
    beingTaken = true;
    return true;
  }

  void received(long address, long size) {
    bytesRead += size;
    if (state == State.READING && backlog.isEmpty()) {
      long used = parse(address, size);
      if (used < size && state != State.CLOSED) {
        keep(address + used, size - used);
      }
    } else if (state == State.EARLY && bytesRead > MOST_EARLY_BYTES) {
      violate("it sent messages before the connection was open");
    } else if (state != State.CLOSED && state != State.STOPPED) {
      keep(address, size);
      if (state == State.READING) {
        parseBacklog();
      }
    }
  }

  /** A message that was left unread goes straight to the receive. */
  void receivePosted(boolean matched) {
    if (matched) {
      beingTaken = true;
    } else if (state == State.BEHIND && bodyLeft == 0 && !parsing) {
      long used = deliver(backlog.address(), backlog.size());
      if (used > 0 && state == State.BEHIND) {
        backlog.skip(used);
        state = backlog.isEmpty() ? State.READING : State.BEHIND;
      }
    }
  }

  void catchUp() {
    hasTurn = false;
    if (state == State.BEHIND) {
      state = State.READING;
      parseBacklog();
    }
  }

  /** Where the next bytes belong, if they are a body's and somebody wants them. */
  @Nullable Cursor destination() {
    return body == null || state != State.READING ? null : body.cursor();
  }

  /** How many bytes of the stream the {@link #destination()} is for. */
  long bodyLeft() {
    return bodyLeft;
  }

  void filled(long count) {
    bytesRead += count;
    Body filling = Objects.requireNonNull(body);
    passBody(count);
    filling.filled(count);
  }

  /** Reads no more. Forgets the body that it was reading, and returns it. */
  @Nullable Body stop() {
    state = state == State.CLOSED ? state : State.STOPPED;
    Body unfinished = body;
    body = null;
    return unfinished;
  }

  /** Returns the body that was cut short, if any. */
  @Nullable Body close() {
    state = State.CLOSED;
    if (!parsing) {
      backlog.free();
    }
    Body unfinished = body;
    body = null;
    return unfinished;
  }

  private void keep(long address, long size) {
    try {
      backlog.append(address, size);
    } catch (OutOfMemoryError e) {
      handler.ranOutOfHeap();
      throw e;
    }
  }

  private void parseBacklog() {
    long used = parse(backlog.address(), backlog.size());
    if (state != State.CLOSED) {
      backlog.skip(used);
    }
  }

  /** Returns how many bytes it has used. */
  private long parse(long address, long size) {
    parsing = true;
    try {
      long at = address;
      long end = address + size;
      int frames = 0;
      while (at < end && state == State.READING) {
        long used = bodyLeft > 0 ? readBody(at, end - at) : deliver(at, end - at);
        if (used == 0
            && !framing.readsAll()
            && (frames++ >= FRAMES_PER_STEP || leavesUnread(at, end - at))) {
          fallBehind();
        } else if (used == 0) {
          used = readFrame(at, end - at);
        }
        if (used == 0) {
          break;
        }
        at += used;
      }
      return at - address;
    } catch (OutOfMemoryError e) {
      handler.ranOutOfHeap();
      throw e;
    } finally {
      parsing = false;
      if (state == State.CLOSED) {
        backlog.free();
      }
    }
  }

  /** Returns 0 unless the next frame is a whole tag message that a receive has now got. */
  private long deliver(long at, long available) {
    long size = sizeOfWholeTag(at, available);
    if (size < 0
        || !handler.deliverAtOnce(
            NativeMemory.getLong(at + Long.BYTES), at + FrameType.HEAD_SIZE, size)) {
      return 0;
    }
    beingTaken = true;
    return FrameType.HEAD_SIZE + size;
  }

  /** Whether the next frame can wait a step for its receive, which costs less than holding it. */
  private boolean leavesUnread(long at, long available) {
    long size = beingTaken ? sizeOfWholeTag(at, available) : -1;
    beingTaken = false;
    return size >= 0 && size <= LARGEST_LEFT_UNREAD;
  }

  private static long sizeOfWholeTag(long at, long available) {
    if (available < FrameType.HEAD_SIZE) {
      return -1;
    }
    long word = NativeMemory.getLong(at);
    long size = FrameType.bodySize(word);
    return FrameType.isPlainTag(word) && size <= available - FrameType.HEAD_SIZE ? size : -1;
  }

  /** Returns 0 unless the head and the header are whole. */
  private long readFrame(long at, long available) {
    if (available < FrameType.HEAD_SIZE) {
      return 0;
    }
    long word = NativeMemory.getLong(at);
    FrameType type = FrameType.of(word);
    int headerSize = FrameType.headerSize(word);
    if (type == null
        || headerSize
            > FrameType.LONGEST_HEADER + ((word & FrameType.PLACED) == 0 ? 0 : Place.SIZE)) {
      violate("it sent a frame of an unknown type, or with too long a header");
      return 0;
    }
    long used = FrameType.HEAD_SIZE + (long) headerSize;
    if (available < used) {
      return 0;
    }
    long follows =
        type.carriesBody && (word & FrameType.BY_RENDEZVOUS) == 0 ? FrameType.bodySize(word) : 0;
    boolean here = follows <= available - used;
    Body target =
        handler.frameArrived(
            type, word, NativeMemory.getLong(at + Long.BYTES), at + FrameType.HEAD_SIZE, here);
    if (target == null && here) {
      return used + follows;
    }
    if (state != State.CLOSED) {
      body = target;
      bodyLeft = follows;
    }
    return used;
  }

  private long readBody(long at, long available) {
    long count = Math.min(available, bodyLeft);
    Body filling = body;
    passBody(count);
    if (filling != null) {
      filling.put(at, count);
    }
    return count;
  }

  private void passBody(long count) {
    bodyLeft -= count;
    if (bodyLeft == 0) {
      body = null;
    }
  }

  private void fallBehind() {
    state = State.BEHIND;
    if (!hasTurn) {
      hasTurn = true;
      framing.fellBehind(this);
    }
  }

  private void violate(String what) {
    handler.violated(what);
  }
}
