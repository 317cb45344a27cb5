package dev.ucxjava.internal.engine;

import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * What an engine tells whoever drives it. Each call comes from inside an engine method, so it may
 * only record. {@link #execute} takes user code, to be run later and outside the engine.
 */
public interface Host extends Executor {
  /** The connection, dialled or accepted, is ready for use. */
  void opened(Connection connection);

  /** The connection is over, whether it ever opened or not. */
  void ended(Connection connection);

  /** An active message with a subscribed id has arrived. The host must fetch or drop it. */
  void messageArrived(Inbound message);

  /** A tag message has arrived that no receive was waiting for. */
  default void unmatched(@Nullable Connection sender, long tag, long size) {}

  /** A connection that was found to be full has room again. */
  default void writable(Connection connection) {}
}
