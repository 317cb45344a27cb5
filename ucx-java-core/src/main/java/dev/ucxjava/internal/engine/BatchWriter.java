package dev.ucxjava.internal.engine;

import dev.ucxjava.UcxException;
import dev.ucxjava.internal.memory.Block;
import dev.ucxjava.internal.ucx.NativeMemory;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * Gathers a connection's short tag messages while UCX has no room for them. One message that holds
 * many costs the peer far less, and a peer that keeps up never makes one wait.
 *
 * <p>A batch stays open only while an earlier one is in flight, whose end then posts it.
 */
final class BatchWriter implements Outcome {
  private static final int CAPACITY = 2048;

  /** Beyond these, sends wait for UCX one by one, and so slow their caller. */
  private static final int MOST_IN_FLIGHT = 16;

  private final Engine engine;
  private final Connection to;
  private @Nullable Block open;
  private long used;
  private int inFlight;

  BatchWriter(Engine engine, Connection to) {
    this.engine = engine;
    this.to = to;
  }

  /** Whether a short message has to join a batch, as it would otherwise overtake one. */
  boolean isActive() {
    return inFlight > 0;
  }

  /**
   * Whether a message that UCX has not taken may join. A refusal shows a full queue only at a size
   * that UCX has taken before: it refuses all during the wire-up, and over TCP most for good.
   */
  boolean takes(long size) {
    return isActive() ? inFlight < MOST_IN_FLIGHT : size <= to.longestTakenAtOnce;
  }

  void add(long tag, MemorySegment data, long offset, long size) {
    if (used + WireFormat.entryLength(size) > CAPACITY) {
      post();
    }
    if (open == null) {
      open = engine.payloads.pool().take(CAPACITY);
    }
    long entry = open.address() + used;
    try {
      NativeMemory.write(data, offset, entry + Long.BYTES, size);
      NativeMemory.putLong(entry, WireFormat.entryWord(tag, size));
      used += WireFormat.entryLength(size);
    } finally {
      if (inFlight == 0) {
        post();
      }
    }
  }

  /** Gives the open batch to UCX, if there is one. */
  void post() {
    Block batch = open;
    if (batch == null) {
      return;
    }
    long size = used;
    open = null;
    used = 0;
    if (size == 0 || to.hasEnded() || to.lostWith != 0) {
      batch.release();
    } else {
      inFlight++;
      engine.sender.batch(to, batch, size).attach(this, 0);
    }
  }

  @Override
  public void ended(Operation batch) {
    UcxException failure = batch.failure();
    if (failure != null) {
      // Its messages have completed, so only the connection can report their loss.
      engine.connections.markLost(to, failure.status().code());
    }
    if (--inFlight == 0) {
      post();
    }
  }
}
