package dev.ucxjava.internal.lane.framed;

import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.lane.Arrivals;
import dev.ucxjava.internal.lane.Lane;
import dev.ucxjava.internal.lane.LaneStatus;
import dev.ucxjava.internal.lane.Transfer;
import dev.ucxjava.internal.memory.Block;
import dev.ucxjava.internal.memory.MemoryKind;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.os.NativeMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The bodies of one network's messages, by their handles. */
final class Bodies implements Arrivals {
  private static final int MOST_SPARE = 4096;

  private final Framing framing;

  /** Nothing has the handle 0. */
  private Body[] all = new Body[1];

  private int[] free = new int[1];
  private int freeCount;
  private final MemorySegment shortRoom = Arena.ofAuto().allocate(KeptBytes.SHORT, Long.BYTES);

  Bodies(Framing framing) {
    this.framing = framing;
  }

  @Override
  public int fetch(Transfer receive, Form form, long handle, @Nullable Lane from) {
    return handle == 0 ? LaneStatus.OK : all[(int) handle].fetch(receive);
  }

  @Override
  public void fetchAhead(long handle) {
    all[(int) handle].fetchAhead();
  }

  @Override
  public @Nullable Block blockOf(long handle) {
    return handle == 0 ? null : all[(int) handle].wholeBlock();
  }

  @Override
  public boolean isLost(long handle) {
    return handle != 0 && all[(int) handle].isLost();
  }

  @Override
  public void drop(Form form, long handle) {
    if (handle != 0) {
      all[(int) handle].drop();
    }
  }

  @Override
  public boolean copyOnDevice(long from, long to, long size) {
    return framing.devices.copy(from, to, size);
  }

  Body take() {
    if (freeCount == 0) {
      int old = all.length;
      all = Arrays.copyOf(all, old + Math.max(16, old / 2));
      free = Arrays.copyOf(free, all.length);
      for (int handle = all.length - 1; handle >= old; handle--) {
        all[handle] = new Body(framing, this, handle);
        free[freeCount++] = handle;
      }
    }
    return all[free[--freeCount]];
  }

  void recycle(Body body) {
    free[freeCount++] = body.handle;
  }

  /** Lets go of what a backlog has left, once that is over. */
  void shrink() {
    if (freeCount == all.length - 1 && freeCount > MOST_SPARE) {
      all = new Body[1];
      free = new int[1];
      freeCount = 0;
    }
  }

  @Override
  public int copy(long from, Transfer receive) {
    MemoryOwner memory = receive.memory();
    if (memory != null && memory.kind() == MemoryKind.HOST) {
      NativeMemory.copy(from, receive.address(), receive.size());
      return LaneStatus.OK;
    }
    Cursor cursor = framing.open(receive, true);
    boolean copied = cursor != null && cursor.put(from, receive.size());
    framing.close(cursor);
    return copied ? LaneStatus.OK : UcxStatus.INVALID_ADDRESS.code();
  }

  /** Room for one short body at a time. */
  long shortRoom() {
    return shortRoom.address();
  }
}
