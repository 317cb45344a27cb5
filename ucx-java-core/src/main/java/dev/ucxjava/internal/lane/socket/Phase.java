package dev.ucxjava.internal.lane.socket;

import org.jspecify.annotations.Nullable;

/** One stretch of a connection's life on its socket. It ends by giving its lane the next. */
interface Phase {
  /** The socket can be read, or whatever the phase has asked for. */
  void ready() throws Refusal;

  /** Called at each tick, with the nanoseconds since the first of this phase. */
  default void tick(long elapsed) throws Refusal {}

  /** Returns null if it has found another way in place of the socket, and else what to report. */
  default @Nullable Refusal recover(Refusal refusal) {
    return refusal;
  }

  /** The lane is being cut. */
  default void close() {}
}
