package dev.ucxjava.internal.engine;

import dev.ucxjava.internal.memory.MemoryOwner;
import java.util.function.IntToLongFunction;
import org.jspecify.annotations.Nullable;

/** An operation that is one call of UCX's and needs no bookkeeping, such as a flush. */
public final class NativeCall extends Operation {
  private final String name;

  private NativeCall(Engine engine, String name) {
    super(engine);
    this.name = name;
  }

  /** Has UCX get the sends that it has completed out of this process. */
  public static Operation flush(Engine engine, Connection connection) {
    connection.postBatch();
    if (connection.takesSends()) {
      return start(engine, "flush", connection, null, connection::flush);
    }
    NativeCall refused = new NativeCall(engine, "flush");
    refused.begin(connection, null);
    refused.turnAway(connection);
    return refused;
  }

  /** Makes the call, which is given its slot and returns a status or a request. */
  static Operation start(
      Engine engine,
      String name,
      @Nullable Connection connection,
      @Nullable MemoryOwner memory,
      IntToLongFunction call) {
    NativeCall operation = new NativeCall(engine, name);
    operation.begin(connection, memory);
    operation.posted(call.applyAsLong(engine.requests.nextSlot()));
    return operation;
  }

  @Override
  String describe() {
    return connection == null ? name : name + " with " + connection;
  }
}
