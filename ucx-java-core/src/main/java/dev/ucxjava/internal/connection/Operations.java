package dev.ucxjava.internal.connection;

import dev.ucxjava.UcxException;
import dev.ucxjava.internal.collections.Chain;
import dev.ucxjava.internal.memory.MemoryOwner;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** What all operations of one engine share. */
public final class Operations {
  /** The pending operations that belong to no connection. */
  final Chain<Operation> unbound = new Chain<>();

  private final Clock clock;
  private final Executor later;
  private boolean closed;

  /** {@code later} takes what must not run inside the engine, such as a loan's callback. */
  public Operations(Clock clock, Executor later) {
    this.clock = clock;
    this.later = later;
  }

  public Executor later() {
    return later;
  }

  public Clock clock() {
    return clock;
  }

  /** The pending operations of that connection, or those of none, oldest first. */
  public Chain<Operation> pendingOn(@Nullable Connection connection) {
    return connection == null ? unbound : connection.pending();
  }

  /** Drops a reference to memory from inside the engine. */
  public void release(MemoryOwner memory) {
    memory.release(later);
  }

  /** Fails those that belong to no connection and that no lane holds. */
  public void failUnbound(UcxException failure) {
    for (Operation operation : unbound.toList()) {
      if (operation.isWaiting()) {
        operation.finish(failure);
      }
    }
  }

  /** Whether the engine is closed, so that nothing may be posted or kept for reuse. */
  public boolean isClosed() {
    return closed;
  }

  public void close() {
    closed = true;
  }
}
