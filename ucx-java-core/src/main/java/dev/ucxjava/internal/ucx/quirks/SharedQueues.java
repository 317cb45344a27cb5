package dev.ucxjava.internal.ucx.quirks;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import dev.ucxjava.UcxVersion;
import dev.ucxjava.internal.os.ProcFiles;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The queues through which this process's workers receive over shared memory. A writer claims the
 * next slot, fills it and then flips its owner bit; the reader waits for each slot in turn.
 *
 * <p>The layout is that of UCX's {@code uct/sm/mm/base/mm_iface.h}. Memory that does not show it in
 * every detail, as under another {@code MM_FIFO_ELEM_SIZE}, is left alone.
 */
public final class SharedQueues {
  private static final long HEAD = 0;
  private static final long SOCKET_FAMILY = 12;
  private static final long TAIL = 128;
  private static final long PID = 136;
  private static final long SLOTS = 192;
  private static final long SLOT_SIZE = 128;

  private static final long FLAGS = 0;
  private static final long MESSAGE_ID = 1;
  private static final long LENGTH = 2;
  private static final long BUFFER_SEGMENT_SIZE = 12;
  private static final long BUFFER_OFFSET = 16;
  private static final long BUFFER_ADDRESS = 20;
  private static final long INLINE_DATA = 28;

  private static final int OWNER = 1;
  private static final int INLINE = 2;
  private static final short AF_UNIX = 1;
  private static final long PAGE = 4096;

  /**
   * UCP drops a rendezvous acknowledgement silently if it names no request; all ones never does.
   */
  private static final byte RENDEZVOUS_ACKNOWLEDGEMENT = 10;

  private static final short ACKNOWLEDGEMENT_SIZE = 24;

  /** The oldest slot of a queue that is claimed and not filled; {@code index} never wraps. */
  public record Write(SharedMapping queue, long index, long slots) {}

  private SharedQueues() {}

  /** Whether the layout and the message that {@link #skip} writes are known to be right. */
  public static boolean knows(UcxVersion version) {
    return !version.atLeast(1, 24);
  }

  /** The writes under way. Most end within microseconds. */
  public static synchronized List<Write> unfinishedWrites() {
    Set<SharedMapping.Identity> seen = new HashSet<>();
    List<Write> writes = new ArrayList<>();
    // The oldest mapping is the reader's own, which lasts; new ones mostly lie below it.
    for (SharedMapping mapping : SharedMapping.in(ProcFiles.SELF).reversed()) {
      Write write =
          seen.add(mapping.identity())
              ? mapping.visit(memory -> unfinishedWrite(mapping, memory))
              : null;
      if (write != null) {
        writes.add(write);
      }
    }
    return writes;
  }

  /**
   * Finishes the write with a message that means nothing, and returns whether it was still
   * unfinished. Its writer must be dead, or would later overwrite another message.
   */
  public static synchronized boolean skip(Write write) {
    Function<MemorySegment, @Nullable Write> skipping =
        memory -> {
          if (!write.equals(unfinishedWrite(write.queue(), memory))) {
            return null;
          }
          MemorySegment slot = slot(memory, write.index() % write.slots());
          slot.asSlice(INLINE_DATA, ACKNOWLEDGEMENT_SIZE).fill((byte) -1);
          slot.set(JAVA_SHORT, LENGTH, ACKNOWLEDGEMENT_SIZE);
          slot.set(JAVA_BYTE, MESSAGE_ID, RENDEZVOUS_ACKNOWLEDGEMENT);
          VarHandle.releaseFence();
          slot.set(JAVA_BYTE, FLAGS, (byte) (INLINE | ownerBit(write.index(), write.slots())));
          return write;
        };
    return write.queue().visit(skipping) != null;
  }

  private static @Nullable Write unfinishedWrite(SharedMapping mapping, MemorySegment memory) {
    if (memory.get(JAVA_SHORT, SOCKET_FAMILY) != AF_UNIX
        || memory.get(JAVA_INT, PID) != ProcessHandle.current().pid()) {
      return null;
    }
    long slots = 0;
    while (SLOTS + (slots + 1) * SLOT_SIZE <= memory.byteSize() && isSlot(slot(memory, slots))) {
      slots++;
    }
    long tail = memory.get(JAVA_LONG, TAIL);
    // The top bit asks the next writer for a wake-up.
    long head = memory.get(JAVA_LONG, HEAD) & Long.MAX_VALUE;
    if (slots < 2 || Long.bitCount(slots) != 1 || tail < 0 || head - tail > slots) {
      return null;
    }
    for (long index = tail; index < head; index++) {
      if ((slot(memory, index % slots).get(JAVA_BYTE, FLAGS) & OWNER) != ownerBit(index, slots)) {
        return new Write(mapping, index, slots);
      }
    }
    return null;
  }

  /** Each slot names its buffer twice: by address, and by offset in a page-aligned segment. */
  private static boolean isSlot(MemorySegment slot) {
    int offset = slot.get(JAVA_INT, BUFFER_OFFSET);
    return (slot.get(JAVA_BYTE, FLAGS) & ~(OWNER | INLINE)) == 0
        && offset > 0
        && offset < slot.get(JAVA_INT, BUFFER_SEGMENT_SIZE)
        && (slot.get(JAVA_LONG_UNALIGNED, BUFFER_ADDRESS) - offset) % PAGE == 0;
  }

  private static MemorySegment slot(MemorySegment memory, long number) {
    return memory.asSlice(SLOTS + number * SLOT_SIZE, SLOT_SIZE);
  }

  private static int ownerBit(long index, long slots) {
    return (index & slots) == 0 ? 0 : OWNER;
  }
}
