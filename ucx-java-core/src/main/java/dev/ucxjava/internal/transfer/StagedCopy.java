package dev.ucxjava.internal.transfer;

import dev.ucxjava.UcxException;
import dev.ucxjava.internal.memory.Block;
import dev.ucxjava.internal.memory.Payloads;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * A message that was received into the pool, and has yet to be copied to the user's segment. That
 * is done outside the engine, as it may take long. One object may serve many in turn.
 */
public final class StagedCopy {
  private final Payloads payloads;
  private @Nullable Block block;
  private MemorySegment target = MemorySegment.NULL;
  private long offset;
  private long size;

  public StagedCopy(Payloads payloads) {
    this.payloads = payloads;
  }

  /** Takes the message over from a {@linkplain ReceiveOperation#isStaged staged} receive. */
  public StagedCopy takeFrom(ReceiveOperation receive) {
    block = receive.takeBlock();
    target = receive.segment;
    offset = receive.segmentOffset;
    size = receive.size();
    return this;
  }

  /** Copies the message, if there is one, and returns why it could not. */
  public @Nullable UcxException run() {
    Block source = block;
    if (source == null) {
      return null;
    }
    MemorySegment into = target;
    clear();
    try {
      payloads.copyOut(source, into, offset, size);
      return null;
    } catch (UcxException e) {
      return e;
    }
  }

  public void discard() {
    if (block != null) {
      block.release();
      clear();
    }
  }

  private void clear() {
    block = null;
    // It may be a large array of the user's.
    target = MemorySegment.NULL;
  }
}
