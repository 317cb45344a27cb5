package dev.ucxjava.bench.run;

import dev.ucxjava.bench.run.Control.Message;
import dev.ucxjava.bench.run.Control.Order;
import dev.ucxjava.bench.side.Workload;
import dev.ucxjava.cli.Addresses;
import dev.ucxjava.cli.Child;
import dev.ucxjava.cli.Durations;
import dev.ucxjava.cli.Failure;
import dev.ucxjava.cli.transfer.UcxOptions;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Directs a {@link PlayerServer} in another process. Each call waits for up to the timeout. */
public final class RemotePlayer implements Player {
  private final Socket socket = new Socket();
  private final Duration timeout;
  private final @Nullable Child child;
  private @Nullable InetSocketAddress address;
  private @Nullable Control control;

  private RemotePlayer(
      @Nullable Child child, @Nullable InetSocketAddress address, Duration timeout) {
    this.child = child;
    this.address = address;
    this.timeout = timeout;
  }

  /** A server that somebody else has started. */
  public static RemotePlayer at(InetSocketAddress address, Duration timeout) {
    return new RemotePlayer(null, address, timeout);
  }

  /** Starts a process without waiting for it, and kills it on closing. */
  public static RemotePlayer start(ProcessBuilder process, Duration timeout) {
    return new RemotePlayer(Child.start(process), null, timeout);
  }

  /** Starts a server on this host, with those UCX options and those further arguments. */
  public static RemotePlayer startServer(
      Map<String, String> settings, List<String> further, Duration timeout) {
    List<String> arguments = new ArrayList<>(List.of("bench", "player", "server"));
    arguments.addAll(UcxOptions.arguments(settings));
    arguments.addAll(further);
    return start(Child.self(List.of(), arguments), timeout);
  }

  @Override
  public String open(Workload workload) {
    String offer = call(Order.OPEN, workload, String.class);
    // Behind NAT, a server does not know the address by which it was reached.
    return child == null && address != null && workload.stack().isOurs()
        ? Addresses.format(address)
        : offer;
  }

  @Override
  public void connect(String offer) {
    var _ = call(Order.CONNECT, offer, Boolean.class);
  }

  @Override
  public void prepare(long size) {
    var _ = call(Order.PREPARE, size, Boolean.class);
  }

  @Override
  public Sample run(Run run) {
    return call(Order.RUN, run, Sample.class);
  }

  @Override
  public long settle() {
    return call(Order.SETTLE, true, Long.class);
  }

  @Override
  public String check() {
    return call(Order.CHECK, true, String.class);
  }

  /** For any thread; a call that is waiting then fails. */
  @Override
  public void close() {
    try (socket) {
      if (child != null) {
        child.close();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private <T> T call(Order order, Object argument, Class<T> resultType) {
    try {
      Control connected = control != null ? control : dial();
      connected.send(order.name(), argument);
      Message answer = next(connected);
      if (!answer.verb().equals(Control.DONE)) {
        throw Failure.failed(name() + ": " + answer.value(String.class));
      }
      return answer.value(resultType);
    } catch (SocketTimeoutException e) {
      throw Failure.timedOut(name() + " did not answer within " + Durations.format(timeout));
    } catch (IOException e) {
      throw Failure.failed(name() + ": " + e.getMessage());
    }
  }

  private Control dial() throws IOException {
    if (child != null) {
      address = Addresses.parse(child.awaitLine(PlayerServer.READY, timeout));
    }
    int millis = (int) Math.min(Integer.MAX_VALUE, timeout.toMillis());
    socket.connect(address, millis);
    socket.setSoTimeout(millis);
    control = new Control(socket);
    Message greeting = next(control);
    if (!greeting.verb().equals(Control.GREETING)
        || greeting.value(Integer.class) != Control.VERSION) {
      throw new IOException(Control.NOT_BENCH);
    }
    return control;
  }

  private static Message next(Control control) throws IOException {
    return control.receive().orElseThrow(() -> new IOException("it has ended"));
  }

  private String name() {
    return child != null || address == null
        ? String.valueOf(child)
        : "the server at " + Addresses.format(address);
  }
}
