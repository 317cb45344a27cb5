package dev.ucxjava.internal.memory;

import dev.ucxjava.internal.os.NativeMemory;
import dev.ucxjava.internal.os.OtherProcess;
import dev.ucxjava.internal.os.SharedSegment;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A local peer's memory, as far as its messages name it. For one thread at a time. */
public final class NeighbourMemory implements AutoCloseable {
  /** Its own, and those of gifts that it passes on. */
  private static final int MOST_SEGMENTS = 256;

  private final List<SharedSegment> readable = new ArrayList<>();

  /** Kept attached while the neighbour is there, or each gift would fault its pages in again. */
  private final Map<Long, MemorySegment> writable = new HashMap<>();

  private final MemorySegment scratch =
      Arena.ofAuto().allocate(OtherProcess.SCRATCH_SIZE, Long.BYTES);

  /**
   * Copies a part of a message, and returns whether it could and the bytes still stood after it.
   */
  public boolean read(Place place, long offset, long to, long size) {
    if (!place.isInSegment()) {
      return place.seal > 0
          && OtherProcess.read(
                  -place.source, place.bytes + offset, to, size, place.guard, scratch.address())
              == place.seal;
    }
    if (find(place.source) == null) {
      forgetOrphans();
    }
    long guard =
        place.guard % Long.BYTES == 0 ? locate(place.guardSegment, place.guard, Long.BYTES) : 0;
    long from = locate(place.source, place.bytes + offset, size);
    if (guard == 0 || from == 0 || place.seal <= 0) {
      return false;
    }
    NativeMemory.copy(from, to, size);
    return Guard.get(guard) == place.seal;
  }

  /** Takes a gift, as a block of a message that nobody has asked for. Null if it cannot be had. */
  public @Nullable Block keep(Place place, long size, BufferPool pool) {
    if (!writable.containsKey(place.source)) {
      forgetOrphans();
    }
    MemorySegment bytes = attachForWriting(place.source, place.bytes, size);
    MemorySegment guards = attachForWriting(place.guardSegment, place.guard, Long.BYTES);
    return bytes == null || guards == null || place.guard % Long.BYTES != 0 || place.seal <= 0
        ? null
        : KeptGift.keep(pool, place, size, bytes, guards);
  }

  @Override
  public void close() {
    readable.forEach(SharedSegment::detach);
    readable.clear();
    writable.clear();
  }

  private @Nullable MemorySegment attachForWriting(long id, long offset, long size) {
    MemorySegment whole = writable.get(id);
    if (whole == null && writable.size() < MOST_SEGMENTS && id >= 0) {
      whole = KeptGift.attach(id);
      Optional.ofNullable(whole).ifPresent(attached -> writable.put(id, attached));
    }
    return whole != null && fits(offset, size, whole.byteSize()) ? whole : null;
  }

  /** The address of those bytes here, or 0. */
  private long locate(long id, long offset, long size) {
    SharedSegment segment = find(id);
    if (segment == null && readable.size() < MOST_SEGMENTS && id == (int) id) {
      segment = SharedSegment.attachForReading((int) id);
      Optional.ofNullable(segment).ifPresent(readable::add);
    }
    return segment != null && fits(offset, size, segment.size()) ? segment.address() + offset : 0;
  }

  private @Nullable SharedSegment find(long id) {
    for (int i = 0; i < readable.size(); i++) {
      if (readable.get(i).id() == id) {
        return readable.get(i);
      }
    }
    return null;
  }

  /** A neighbour that passes gifts on may outlive many of their first owners. */
  private void forgetOrphans() {
    writable.keySet().removeIf(id -> SharedSegment.isOrphan(id.intValue()));
    List<SharedSegment> orphans =
        readable.stream().filter(segment -> SharedSegment.isOrphan(segment.id())).toList();
    readable.removeAll(orphans);
    orphans.forEach(SharedSegment::detach);
  }

  private static boolean fits(long offset, long size, long room) {
    return offset >= 0 && size <= room - offset;
  }
}
