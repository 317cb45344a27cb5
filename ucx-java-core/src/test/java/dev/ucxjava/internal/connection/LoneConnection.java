package dev.ucxjava.internal.connection;

import dev.ucxjava.Wire;
import dev.ucxjava.internal.connection.Signals.Signal;
import dev.ucxjava.internal.lane.Lane;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** A connection on a lane that carries nothing, with a record of the signals that it sends. */
public final class LoneConnection implements Signals {
  public final List<Signal> sent = new ArrayList<>();
  public final Connections table;
  public final Connection connection;

  public LoneConnection() {
    Duration minute = Duration.ofMinutes(1);
    var settings =
        new Settings(
            Wire.MANAGED, true, minute, minute, minute, minute, 1, 1, 1, 1, new byte[0], false);
    table = new Connections(settings, new Clock(() -> 0), new StepRequest(), this, _ -> {});
    connection =
        table.add(
            Connection.State.DIALLING,
            "the peer",
            minute,
            LoneConnection::idleLane,
            _ -> Owner.NOBODY);
    connection.open();
  }

  @Override
  public void send(Connection to, Signal signal, long argument) {
    sent.add(signal);
  }

  @Override
  public boolean mayLeave(Connection leaving) {
    return true;
  }

  @Override
  public String explainLoss() {
    return "it was cut";
  }

  private static Lane idleLane() {
    return (Lane)
        Proxy.newProxyInstance(
            Lane.class.getClassLoader(),
            new Class<?>[] {Lane.class},
            (_, method, _) ->
                method.getReturnType() == boolean.class ? method.getName().equals("cut") : null);
  }
}
