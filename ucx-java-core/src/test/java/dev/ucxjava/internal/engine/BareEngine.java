package dev.ucxjava.internal.engine;

import dev.ucxjava.Listener;
import dev.ucxjava.Wire;
import dev.ucxjava.testing.Waits;
import java.time.Duration;
import java.util.Map;
import java.util.function.BooleanSupplier;

/** An engine with no API around it, for sending what the API would not, or not on demand. */
final class BareEngine implements Host, AutoCloseable {
  private final Domain domain = new Domain(Map.of(), false);
  final Engine engine = domain.newEngine(settings(), this);

  Connection connect(Listener listener) {
    Connection connection = engine.connections.connect(listener.localAddress(), this);
    stepUntil(() -> !connection.isConnecting());
    return connection;
  }

  void stepUntil(BooleanSupplier condition) {
    Waits.until(
        "the bare engine's connection has moved on",
        () -> {
          for (int i = 0; i < 64; i++) {
            engine.step();
          }
          return condition.getAsBoolean();
        });
  }

  @Override
  public void opened(Connection connection) {}

  @Override
  public void ended(Connection connection) {}

  @Override
  public void messageArrived(Inbound message) {}

  @Override
  public void execute(Runnable task) {
    task.run();
  }

  @Override
  public void close() {
    engine.destroy();
    domain.close();
  }

  private static Settings settings() {
    Duration minute = Duration.ofMinutes(1);
    return new Settings(
        Wire.MANAGED, true, minute, minute, minute, minute, Long.MAX_VALUE, 1 << 20, 1 << 20);
  }
}
