package dev.ucxjava.internal.connection;

import dev.ucxjava.internal.lane.Transfer;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/** An operation that is one call of a lane's and needs no bookkeeping, such as a flush. */
public final class LaneCall extends Operation {
  private final String name;

  private LaneCall(Operations operations, String name, @Nullable Connection connection) {
    super(operations);
    this.name = name;
    begin(connection, null);
  }

  /** Makes the call. With a connection it fails with that, and shows in reports. */
  public static Operation start(
      Operations operations,
      String name,
      @Nullable Connection connection,
      ToIntFunction<Transfer> call) {
    LaneCall operation = new LaneCall(operations, name, connection);
    operation.posted(call.applyAsInt(operation));
    return operation;
  }

  /** A call that is not made, as the connection takes no more sends. */
  public static Operation refused(Operations operations, String name, Connection connection) {
    LaneCall operation = new LaneCall(operations, name, connection);
    operation.turnAway(connection);
    return operation;
  }

  @Override
  public String describe() {
    return connection() == null ? name : name + " with " + connection();
  }

  @Override
  public boolean isListed() {
    return connection() != null;
  }
}
