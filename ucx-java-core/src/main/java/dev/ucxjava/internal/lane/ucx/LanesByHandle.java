package dev.ucxjava.internal.lane.ucx;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A worker's lanes that have not been cut, by the handles with which UCX names them. */
final class LanesByHandle {
  private final Map<Long, UcxLane> lanes = new HashMap<>();

  // Remembering the last one spares a run of traced messages a boxed key each.
  private long lastHandle;
  private @Nullable UcxLane last;

  @Nullable UcxLane get(long handle) {
    if (handle != lastHandle) {
      lastHandle = handle;
      last = lanes.get(handle);
    }
    return last;
  }

  void add(long handle, UcxLane lane) {
    lanes.put(handle, lane);
    forgetLast();
  }

  /** A closed lane's handle may already be another's. */
  void remove(long handle, UcxLane lane) {
    lanes.remove(handle, lane);
    forgetLast();
  }

  private void forgetLast() {
    lastHandle = 0;
    last = null;
  }
}
