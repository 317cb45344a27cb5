package dev.ucxjava.bench.run;

import dev.ucxjava.bench.run.Control.Message;
import dev.ucxjava.bench.run.Control.Order;
import dev.ucxjava.bench.side.Place;
import dev.ucxjava.bench.side.Workload;
import dev.ucxjava.cli.Addresses;
import dev.ucxjava.cli.Failure;
import dev.ucxjava.cli.transfer.MessageMemory;
import dev.ucxjava.cli.transfer.SecretFile;
import java.io.IOException;
import java.io.PrintWriter;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Arrays;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Plays one side as a {@link RemotePlayer} directs, until that closes.
 *
 * @param server whether the side is the server
 * @param admission throws for a workload that must not be played
 * @param settings the UCX options of the side
 * @param secret what the other side must have
 * @param memory the memory of the side
 */
public record PlayerServer(
    boolean server,
    Consumer<Workload> admission,
    Map<String, String> settings,
    SecretFile secret,
    MessageMemory.Options memory) {
  static final String READY = "listening on ";

  /** Says where it listens, and serves the first connection. */
  public void serveOnce(InetSocketAddress address, PrintWriter out) throws IOException {
    try (Socket socket = acceptOnce(address, out);
        Control control = new Control(socket);
        // The address and port that the director reached are ones that its side can reach too.
        Player player =
            new LocalPlayer(
                new Place(
                    server,
                    (InetSocketAddress) socket.getLocalSocketAddress(),
                    settings,
                    secret,
                    memory))) {
      control.send(Control.GREETING, Control.VERSION);
      for (Optional<Message> next = control.receive(); next.isPresent(); next = control.receive()) {
        try {
          control.send(Control.DONE, obey(next.get(), player));
        } catch (RuntimeException | OutOfMemoryError | LinkageError e) {
          Failure failure = Failure.of(e);
          control.send(
              Control.FAILED,
              failure.getCause() == null ? "" + failure.getMessage() : e.toString());
          throw failure;
        }
      }
    }
  }

  private static Socket acceptOnce(InetSocketAddress address, PrintWriter out) throws IOException {
    try (ServerSocket listener = new ServerSocket()) {
      // The side's own listener takes the port over.
      listener.setReuseAddress(true);
      listener.bind(address);
      out.println(READY + Addresses.format((InetSocketAddress) listener.getLocalSocketAddress()));
      out.flush();
      return listener.accept();
    } catch (BindException e) {
      throw Failure.failed("cannot listen on " + Addresses.format(address) + ": " + e.getMessage());
    }
  }

  private Object obey(Message message, Player player) throws IOException {
    Order order =
        Arrays.stream(Order.values())
            .filter(known -> known.name().equals(message.verb()))
            .findAny()
            .orElseThrow(() -> Failure.failed(Control.NOT_BENCH));
    return switch (order) {
      case OPEN -> {
        Workload workload = message.value(Workload.class);
        admission.accept(workload);
        yield player.open(workload);
      }
      case CONNECT -> {
        player.connect(message.value(String.class));
        yield true;
      }
      case PREPARE -> {
        player.prepare(message.value(Long.class));
        yield true;
      }
      case RUN -> player.run(message.value(Run.class));
      case SETTLE -> player.settle();
      case CHECK -> player.check();
    };
  }
}
