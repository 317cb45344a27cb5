package dev.ucxjava.internal.lane.framed;

import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.collections.Chain;
import dev.ucxjava.internal.lane.Gathering;
import dev.ucxjava.internal.lane.LaneStatus;
import dev.ucxjava.internal.lane.Transfer;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.os.NativeMemory;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Writes a lane's frames in order. Those that find the pipe full are gathered into chunks, which
 * cost the peer far less than one each; a peer that keeps up never makes a frame wait for another.
 * Bodies that were asked for go in pieces, which take turns with the frames.
 */
final class FrameWriter implements Gathering {
  private static final long PIECE_SIZE = 512 << 10;

  /** Far more than an honest peer can ask for at once. */
  private static final int MOST_QUEUED = 1 << 20;

  /** From so many frames in a row that could not go alone, it gathers the next ones. */
  private static final int LEAST_BURST = 4;

  private final Framing framing;
  private final Pipe pipe;
  private final Pipe.Ends lane;
  private final Chunk chunk;
  private final Chain<Outgoing> frames = new Chain<>();
  private final Chain<Outgoing> answers = new Chain<>();

  /** Those whose bytes are all in the chunk, until the pipe has taken them. */
  private final Chain<Outgoing> gathered = new Chain<>();

  /** The frame that has been begun, and is in none of the chains. */
  private @Nullable Outgoing current;

  private long written;
  private long broughtSaid;
  private long broughtTaken;
  private boolean answersTurn;
  private State state = State.IDLE;

  /** The transfer whose call is on the stack, until it ends; that call then reports it. */
  private @Nullable Transfer posting;

  /** What stands for the short sends in the chunk, while it is gathering. */
  private @Nullable Outgoing batch;

  /** How many frames have been written since it was last idle. */
  private int burst;

  private enum State {
    IDLE,
    WRITING,
    /** Short sends come faster than the peer takes them, so they wait in the chunk for a step. */
    GATHERING,
    /** The pipe will say when it takes more. */
    BLOCKED,
    BROKEN,
    CLOSED
  }

  FrameWriter(Framing framing, Pipe pipe, Pipe.Ends lane) {
    this.framing = framing;
    this.pipe = pipe;
    this.lane = lane;
    this.chunk = new Chunk(pipe.chunkSize());
  }

  boolean isIdle() {
    return state == State.IDLE;
  }

  /** Writes a frame whose header and body follow room for its head, if the pipe takes it now. */
  boolean tryWrite(long word, long label, long address, long size) {
    if (state != State.IDLE) {
      return false;
    }
    long head = address - FrameType.HEAD_SIZE;
    NativeMemory.putLong(head, word);
    NativeMemory.putLong(head + Long.BYTES, label);
    return pipe.tryWrite(head, FrameType.HEAD_SIZE + size);
  }

  boolean isGathering() {
    return state == State.GATHERING && chunk.room() >= FrameType.HEAD_SIZE + Pipe.LONGEST_TAGGED;
  }

  @Override
  public @Nullable Transfer batch() {
    return batch == null ? null : batch.transfer;
  }

  @Override
  public int beginBatch(Transfer transfer) {
    batch = prepare(0, 0, 0, 0);
    batch.transfer = transfer;
    return framing.pending();
  }

  @Override
  public void addTagged(long tag, long address, long size) {
    chunk.appendWord(FrameType.TAG.word(0, size));
    chunk.appendWord(tag);
    chunk.append(address, size);
    burst++;
  }

  void flushGathered() {
    if (state == State.GATHERING) {
      stopGathering();
      pump();
    }
  }

  /** Writes a frame with the transfer's bytes as its body, and returns a {@link LaneStatus}. */
  int send(long word, long label, long header, long operand, Transfer body) {
    return send(prepare(word, label, header, operand), body);
  }

  /** As {@link #send}, for a header that is valid only during this call. */
  int sendCopy(long word, long label, long header, Transfer body) {
    return send(prepareCopy(word, label, header), body);
  }

  /** Writes a frame that has no body, and whose end concerns nobody. */
  void say(long word, long label, long header, long operand) {
    add(frames, prepare(word, label, header, operand));
  }

  /**
   * Answers a fetch in place of pieces. Later pieces wait for it, or the peer would misplace them.
   */
  void sayBrought(long offer, long size) {
    broughtSaid++;
    say(FrameType.BROUGHT.word(0, size), offer, 0, 0);
  }

  /** As {@link #say}, for a header whose send may end before the frame is written. */
  void sayCopy(long word, long label, long header) {
    add(frames, prepareCopy(word, label, header));
  }

  /** Ends the transfer once all earlier frames have been written. Returns a {@link LaneStatus}. */
  int mark(Transfer flush) {
    Outgoing marker = prepare(0, 0, 0, 0);
    marker.headLeft = 0;
    return post(marker, flush);
  }

  /** Writes a body that the peer has asked for, and completes the pending transfer. */
  void answer(Transfer body) {
    if (body.size() == 0) {
      framing.complete(body, LaneStatus.OK);
      return;
    }
    Outgoing answer = prepare(0, 0, 0, 0);
    answer.transfer = body;
    answer.laterPieces = body.size();
    answer.follows = broughtSaid;
    add(answers, answer);
  }

  /** As {@link Pipe.Ends#written}. */
  void resume(long count) {
    if (state == State.BLOCKED) {
      state = State.WRITING;
      took(count);
      pump();
    }
  }

  /** Fails all that has not been written. */
  void close(int status) {
    stopGathering();
    state = State.CLOSED;
    for (Chain<Outgoing> chain : List.of(gathered, frames, answers)) {
      chain.toList().forEach(frame -> end(frame, status));
    }
    if (current != null) {
      end(current, status);
      current = null;
    }
    chunk.release();
  }

  private int send(Outgoing frame, Transfer body) {
    // A cursor on a device holds host memory, so a large body in a queue waits for its own.
    if (state != State.BLOCKED
        || body.size() < framing.smallestOffer
        || !framing.devices.isProvided()) {
      frame.cursor = framing.open(body, false);
      if (frame.cursor == null) {
        end(frame, LaneStatus.OK);
        return UcxStatus.INVALID_ADDRESS.code();
      }
    }
    frame.bodyLeft = body.size();
    return post(frame, body);
  }

  private Outgoing prepareCopy(long word, long label, long header) {
    Outgoing frame = prepare(word, label, 0, 0);
    int size = FrameType.headerSize(word);
    if (size > 0) {
      frame.ownHeader = new Scratch(size);
      frame.header = frame.ownHeader.address();
      NativeMemory.copy(header, frame.header, size);
    }
    return frame;
  }

  private Outgoing prepare(long word, long label, long header, long operand) {
    Outgoing frame = framing.spareFrames.take();
    if (frame == null) {
      frame = new Outgoing();
    }
    frame.word = word;
    frame.label = label;
    frame.header = header;
    frame.operand = operand;
    frame.headLeft = FrameType.HEAD_SIZE + (long) FrameType.headerSize(word);
    frame.bodyLeft = 0;
    frame.laterPieces = 0;
    return frame;
  }

  private int post(Outgoing frame, Transfer transfer) {
    if (state == State.CLOSED) {
      end(frame, LaneStatus.OK);
      return UcxStatus.CANCELED.code();
    }
    frame.transfer = transfer;
    if (state != State.IDLE && state != State.GATHERING) {
      add(frames, frame);
      return framing.pending();
    }
    posting = transfer;
    add(frames, frame);
    boolean ended = posting == null;
    posting = null;
    return ended ? LaneStatus.OK : framing.pending();
  }

  private void add(Chain<Outgoing> queue, Outgoing frame) {
    if (state == State.CLOSED || state == State.BROKEN) {
      end(frame, UcxStatus.CANCELED.code());
      return;
    }
    queue.add(frame.node);
    if (state == State.IDLE || state == State.GATHERING) {
      stopGathering();
      pump();
    } else if (queue.size() > MOST_QUEUED) {
      // A lost lane is still read for a while, and that must add no more.
      state = State.BROKEN;
      lane.broke(UcxStatus.EXCEEDS_LIMIT.code(), "it asks for far more than it reads");
    }
  }

  private void stopGathering() {
    state = State.WRITING;
    if (batch != null) {
      batch.endsAt = written + chunk.size();
      gathered.add(batch.node);
      batch = null;
    }
  }

  private void rest() {
    state = burst >= LEAST_BURST ? State.GATHERING : State.IDLE;
    burst = 0;
    if (state == State.GATHERING) {
      framing.flushLater(this);
    }
  }

  private void pump() {
    while (state == State.WRITING) {
      if (chunk.size() == 0) {
        fillChunk();
      }
      long count;
      Outgoing frame = current;
      if (state != State.WRITING) {
        return;
      } else if (chunk.size() > 0) {
        count = chunk.writeTo(pipe, frame != null);
      } else if (frame != null) {
        count = writeInPlace(frame);
      } else {
        // A marker behind nothing has ended by now.
        took(0);
        rest();
        return;
      }
      if (count > 0) {
        took(count);
      } else if (state == State.WRITING) {
        state = State.BLOCKED;
      }
    }
  }

  private long writeInPlace(Outgoing frame) {
    Cursor cursor = Objects.requireNonNull(frame.cursor);
    MemoryOwner memory = Objects.requireNonNull(frame.transfer).memory();
    return pipe.write(cursor.address(), Math.min(cursor.length(), frame.bodyLeft), memory, false);
  }

  /** Accounts for bytes that the pipe has taken, from the chunk or else from the current body. */
  private void took(long count) {
    written += count;
    if (chunk.size() > 0) {
      chunk.skip(count);
    } else if (count > 0 && current != null) {
      passBody(current, count);
    }
    for (Outgoing frame = gathered.first();
        frame != null && frame.endsAt <= written;
        frame = gathered.first()) {
      end(frame, LaneStatus.OK);
    }
  }

  /** Fills the chunk, up to a body that is better written from its place. */
  private void fillChunk() {
    chunk.clear();
    while (chunk.room() > 0 && state == State.WRITING) {
      Outgoing frame = current != null ? current : takeNext();
      if (frame == null) {
        return;
      }
      if (frame.headLeft > 0) {
        if (!gatherHead(frame)) {
          return;
        }
      } else if (frame.cursor != null && frame.bodyLeft > 0) {
        long span = Math.min(frame.cursor.length(), frame.bodyLeft);
        if (span > pipe.largestCopy() && !(frame.cursor.isWindow() && pipe.mayKeepBytes())) {
          return;
        }
        long count = Math.min(span, chunk.room());
        chunk.append(frame.cursor.address(), count);
        passBody(frame, count);
      } else {
        leave(frame);
      }
    }
  }

  /** Returns false if the head has to wait for the next chunk. */
  private boolean gatherHead(Outgoing frame) {
    int headerSize = FrameType.headerSize(frame.word);
    if (frame.headLeft <= headerSize) {
      long count = Math.min(frame.headLeft, chunk.room());
      chunk.append(frame.header + headerSize - frame.headLeft, count);
      frame.headLeft -= count;
    } else if (chunk.room() < FrameType.HEAD_SIZE + Long.BYTES) {
      return false;
    } else {
      chunk.appendWord(frame.word);
      chunk.appendWord(frame.label);
      frame.headLeft = headerSize;
      if (frame.header == 0 && headerSize > 0) {
        chunk.appendWord(frame.operand);
        frame.headLeft = 0;
      }
    }
    if (frame.headLeft == 0 && frame.bodyLeft == 0) {
      leave(frame);
    }
    return true;
  }

  private @Nullable Outgoing takeNext() {
    Outgoing answer = answers.first();
    answersTurn =
        answer != null && answer.follows <= broughtTaken && (!answersTurn || frames.isEmpty());
    Outgoing frame = answersTurn ? answer : frames.first();
    if (frame == null) {
      return null;
    }
    frame.node.unlink();
    current = frame;
    burst += FrameType.isPlainTag(frame.word) && frame.bodyLeft <= Pipe.LONGEST_TAGGED ? 1 : 0;
    if (answersTurn) {
      beginPiece(frame);
    } else if (FrameType.of(frame.word) == FrameType.BROUGHT) {
      broughtTaken++;
    }
    if (frame.cursor == null && frame.bodyLeft > 0) {
      frame.cursor = framing.open(Objects.requireNonNull(frame.transfer), false);
      if (frame.cursor == null) {
        breakOff();
      }
    }
    return frame;
  }

  private static void beginPiece(Outgoing answer) {
    answer.bodyLeft = Math.min(answer.laterPieces, PIECE_SIZE);
    answer.laterPieces -= answer.bodyLeft;
    answer.word = FrameType.PIECE.word(0, answer.bodyLeft);
    answer.headLeft = FrameType.HEAD_SIZE;
  }

  private void passBody(Outgoing frame, long count) {
    frame.bodyLeft -= count;
    if (!Objects.requireNonNull(frame.cursor).advance(count)) {
      breakOff();
    } else if (frame.bodyLeft == 0) {
      leave(frame);
    }
  }

  /** All bytes of the frame are in the chunk or the pipe. */
  private void leave(Outgoing frame) {
    current = null;
    if (frame.laterPieces > 0) {
      answers.addBefore(frame.node, answers.head());
    } else {
      frame.endsAt = written + chunk.size();
      gathered.add(frame.node);
    }
  }

  /** The peer has been promised bytes that cannot be had, so nothing can follow. */
  private void breakOff() {
    state = State.BROKEN;
    lane.broke(UcxStatus.INVALID_ADDRESS.code(), "a message could not be copied from its device");
  }

  @SuppressWarnings("ReferenceEquality")
  private void end(Outgoing frame, int status) {
    Transfer transfer = frame.transfer;
    frame.node.unlink();
    framing.close(frame.cursor);
    frame.cursor = null;
    frame.transfer = null;
    if (frame.ownHeader != null) {
      frame.ownHeader.release();
      frame.ownHeader = null;
    }
    framing.spareFrames.keep(frame);
    if (transfer != null && transfer == posting && status == LaneStatus.OK) {
      posting = null;
    } else if (transfer != null) {
      framing.complete(transfer, status);
    }
  }
}
