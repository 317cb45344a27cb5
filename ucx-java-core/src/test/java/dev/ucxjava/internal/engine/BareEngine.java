package dev.ucxjava.internal.engine;

import dev.ucxjava.Listener;
import dev.ucxjava.Wire;
import dev.ucxjava.internal.connection.Clock;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.Owner;
import dev.ucxjava.internal.connection.Settings;
import dev.ucxjava.internal.transfer.Transfers;
import dev.ucxjava.testing.Waits;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;

/** An engine with no API around it, for sending what the API would not, or not on demand. */
public final class BareEngine implements AutoCloseable {
  public static final Duration TIMEOUT = Duration.ofMinutes(1);

  private final ContextCore context = new ContextCore(Map.of(), false, 1L << 30);
  public final Engine engine;
  public final Transfers transfers;

  public BareEngine() {
    this(System::nanoTime);
  }

  public BareEngine(LongSupplier time) {
    var settings =
        new Settings(
            Wire.MANAGED,
            true,
            TIMEOUT,
            TIMEOUT,
            TIMEOUT,
            TIMEOUT,
            Long.MAX_VALUE,
            1 << 20,
            1 << 20,
            1 << 20,
            new byte[0],
            false);
    engine = new Engine(context, context, settings, new Clock(time), _ -> {}, Runnable::run);
    transfers = engine.parts().transfers();
  }

  public Connection dial(InetSocketAddress address) {
    return engine.parts().connector().connect(address, _ -> Owner.NOBODY);
  }

  public Connection connect(Listener listener) {
    Connection connection = dial(listener.localAddress());
    stepUntil(() -> !connection.isConnecting());
    return connection;
  }

  public void stepUntil(BooleanSupplier condition) {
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
  public void close() {
    engine.destroy(Runnable::run);
    context.close();
  }
}
