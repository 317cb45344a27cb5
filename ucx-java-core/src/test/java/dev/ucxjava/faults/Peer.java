package dev.ucxjava.faults;

import static java.lang.foreign.MemorySegment.NULL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.Buffer;
import dev.ucxjava.Endpoint;
import dev.ucxjava.Wire;
import dev.ucxjava.Worker;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.ChildProcess;
import dev.ucxjava.testing.ChildProcess.Signal;
import dev.ucxjava.testing.Route;
import dev.ucxjava.testing.Waits;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** The test's handle on a {@link PeerMain}: a peer that can be frozen or killed. */
final class Peer implements AutoCloseable {
  /** The tag, and the active message id, of what a peer is told to send. */
  static final int DATA = 1;

  /** A tag and id that nobody sends on or serves. */
  static final int IGNORED = 2;

  /** Longer than any wait of a test, so that what ends a wait is known not to be this. */
  static final Duration NEVER = Duration.ofMinutes(5);

  private static final int ECHO = 3;

  final ChildProcess process;

  Peer(Route route) {
    this(route, Wire.MANAGED);
  }

  Peer(Route route, Wire wire) {
    this(prepare(route, wire, NEVER, NEVER));
  }

  Peer(ChildProcess.Builder builder) {
    process = builder.start();
  }

  static ChildProcess.Builder prepare(
      Route route, Wire wire, Duration peerTimeout, Duration connectTimeout) {
    return ChildProcess.java(
            PeerMain.class,
            route.name(),
            wire.name(),
            peerTimeout.toString(),
            connectTimeout.toString())
        .jvmOptions("-Xmx128m");
  }

  static void serveEchoes(Worker worker) {
    worker.onMessage(ECHO, request -> request.reply(request.header()));
  }

  static CompletableFuture<Buffer> echo(Endpoint endpoint) {
    return endpoint.request(ECHO, Bytes.of("echo"), NULL);
  }

  /** Gives a command, and returns its result or the exception that it failed with. */
  String ask(String command) {
    process.writeLine(command);
    return answer();
  }

  String answer() {
    return process.awaitLine("= ").substring(2);
  }

  void tell(String command) {
    assertThat(ask(command)).as(command).isEqualTo("ok");
  }

  /** Connects to the server, and returns the server's end. */
  Endpoint connectTo(Server server) {
    tell("connect 127.0.0.1 " + server.address().getPort());
    return server.nextAccepted();
  }

  /** Returns once every thread of the process has stopped. */
  void freeze() {
    process.signal(Signal.STOP);
    Waits.until("the peer has stopped", () -> Processes.isStopped(process.pid()));
  }

  void thaw() {
    process.signal(Signal.CONT);
  }

  void kill() {
    process.close();
  }

  @Override
  public void close() {
    kill();
  }
}
