package dev.ucxjava.internal.transfer;

import dev.ucxjava.UcxException;
import dev.ucxjava.internal.connection.Batches;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.Operation;
import dev.ucxjava.internal.connection.Outcome;
import dev.ucxjava.internal.memory.Block;
import dev.ucxjava.internal.memory.BufferPool;
import dev.ucxjava.internal.os.NativeMemory;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * Gathers a connection's short tag messages while its lane has no room for them. One message that
 * holds many costs the peer far less, and a peer that keeps up never makes one wait.
 *
 * <p>A batch stays open only while an earlier one is in flight, whose end then posts it.
 */
public final class BatchWriter implements Batches, Outcome {
  private static final int CAPACITY = 2048;

  /** Beyond these, sends wait for the lane one by one, and so slow their caller. */
  private static final int MOST_IN_FLIGHT = 16;

  private final Sender sender;
  private final BufferPool pool;
  private final Connection to;
  private @Nullable Block open;
  private long used;
  private int inFlight;

  /** The tag messages that were in no batch. They give a batch its place in the order. */
  private long tagsPassed;

  /** The size of the longest tag message that the lane has taken within the call, or -1. */
  private long longestTakenAtOnce = -1;

  public BatchWriter(Sender sender, BufferPool pool, Connection to) {
    this.sender = sender;
    this.pool = pool;
    this.to = to;
  }

  /** Whether short messages go in batches just now. Without the engine's lock it is a hint. */
  public static boolean isBatching(Connection to) {
    return to.batches() instanceof BatchWriter writer && writer.isActive();
  }

  static @Nullable BatchWriter of(Connection to) {
    return (BatchWriter) to.batches();
  }

  @Override
  public boolean isActive() {
    return inFlight > 0;
  }

  @Override
  public void post() {
    Block batch = open;
    if (batch == null) {
      return;
    }
    long size = used;
    open = null;
    used = 0;
    if (size == 0 || !to.isAlive()) {
      batch.release();
    } else {
      inFlight++;
      sender.batch(to, batch, size, tagsPassed).attach(this, 0);
    }
  }

  @Override
  public void ended(Operation batch) {
    UcxException failure = batch.failure();
    if (failure != null) {
      // Its messages have completed, so only the connection can report their loss.
      to.lose(failure.status().code());
    }
    if (--inFlight == 0) {
      post();
    }
  }

  /** Notes a tag message that has gone to the lane by itself. */
  void passed() {
    tagsPassed++;
  }

  void tookAtOnce(long size) {
    passed();
    longestTakenAtOnce = Math.max(longestTakenAtOnce, size);
  }

  /**
   * Adds a message that the lane has not taken, if it may join. A refusal shows a full queue only
   * at a size that the lane has taken before: UCX refuses all during the wire-up, and over TCP most
   * for good.
   */
  boolean offer(long tag, MemorySegment data, long offset, long size) {
    boolean joins = isActive() ? inFlight < MOST_IN_FLIGHT : size <= longestTakenAtOnce;
    if (joins) {
      add(tag, data, offset, size);
    }
    return joins;
  }

  void add(long tag, MemorySegment data, long offset, long size) {
    if (used + WireFormat.entryLength(size) > CAPACITY) {
      post();
    }
    if (open == null) {
      open = pool.take(CAPACITY);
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
}
