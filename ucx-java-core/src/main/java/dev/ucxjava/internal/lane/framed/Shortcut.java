package dev.ucxjava.internal.lane.framed;

import dev.ucxjava.internal.lane.Instalments;
import dev.ucxjava.internal.lane.RemoteMemory;
import dev.ucxjava.internal.lane.Transfer;
import dev.ucxjava.internal.memory.RangeTable;
import java.util.function.Predicate;

/** A region with a direct way to it. Local memory that this cannot serve goes by frames. */
final class Shortcut implements RemoteMemory {
  private final RemoteMemory direct;
  private final Predicate<Transfer> goesDirectly;
  private final RemoteMemory frames;
  private boolean framesAreUnflushed;

  Shortcut(RemoteMemory direct, Predicate<Transfer> goesDirectly, RemoteMemory frames) {
    this.direct = direct;
    this.goesDirectly = goesDirectly;
    this.frames = frames;
  }

  @Override
  public long mappedAt() {
    return direct.mappedAt();
  }

  @Override
  public int put(Transfer put, long offset) {
    return wayOf(put, true).put(put, offset);
  }

  @Override
  public int get(Transfer get, long offset) {
    return wayOf(get, false).get(get, offset);
  }

  @Override
  public int putRanges(Transfer put, RangeTable ranges) {
    return wayOf(put, true).putRanges(put, ranges);
  }

  @Override
  public int getRanges(Transfer get, RangeTable ranges) {
    return wayOf(get, false).getRanges(get, ranges);
  }

  @Override
  public int flush(Transfer flush) {
    if (!framesAreUnflushed) {
      return direct.flush(flush);
    }
    framesAreUnflushed = false;
    return new Instalments(2)
        .add(flush, 2, (part, index) -> (index == 0 ? frames : direct).flush(part));
  }

  @Override
  public void release() {
    direct.release();
  }

  private RemoteMemory wayOf(Transfer local, boolean writes) {
    if (goesDirectly.test(local)) {
      return direct;
    }
    framesAreUnflushed |= writes;
    return frames;
  }
}
