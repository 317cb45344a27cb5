package dev.ucxjava.internal.connection;

import dev.ucxjava.UcxException;
import org.jspecify.annotations.Nullable;

/** Keeps the end of a connection with a full queue from building an exception for each send. */
final class MassFailure {
  private static final int MOST_IN_A_TICK = 64;

  private long tick;
  private int count;
  private @Nullable UcxException shared;

  UcxException of(Operation operation, Connection connection, long now) {
    if (tick != now) {
      tick = now;
      count = 0;
      shared = null;
    }
    if (count < MOST_IN_A_TICK) {
      count++;
      return connection.cutShort(operation.describe());
    }
    if (shared == null) {
      shared = connection.cutShort("one of many operations with " + connection);
    }
    return shared;
  }
}
