package dev.ucxjava.protocol;

import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static java.lang.foreign.MemorySegment.NULL;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.Buffer;
import dev.ucxjava.Context;
import dev.ucxjava.Endpoint;
import dev.ucxjava.PeerFailedException;
import dev.ucxjava.Worker;
import dev.ucxjava.protocol.Opening.Identity;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.Leftovers;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Waits;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.UnaryOperator;

/**
 * The library's side of a test: a listening worker, and a bystander that is connected to it.
 * Closing checks that the bystander is still served, that the test has seen every accept, and that
 * nothing is left behind. No timeout is short enough to end a test's wait, unless the test sets it.
 */
final class LibrarySide implements AutoCloseable {
  /** The id whose requests are answered with their header. */
  static final int ECHO = 9;

  private static final Duration NEVER = Duration.ofMinutes(5);

  final Context context;
  final Worker worker;
  final InetSocketAddress address;
  private final Worker bystander;
  private final Endpoint watch;
  private final Queue<Endpoint> accepted = new ConcurrentLinkedQueue<>();
  private final List<Endpoint> all = new CopyOnWriteArrayList<>();

  LibrarySide() {
    this(UnaryOperator.identity());
  }

  LibrarySide(UnaryOperator<Worker.Builder> settings) {
    // With RDMA the lanes that a forged introduction can name would differ from host to host.
    context = Context.builder().option("TLS", "sm").remoteMemory(true).build();
    worker = settings.apply(builder()).build();
    bystander = settings.apply(builder()).build();
    worker.onMessage(
        ECHO,
        message -> message.isRequest() ? message.reply(message.header()) : completedFuture(null));
    address = worker.listen(Pair.ANY_PORT, this::accept).localAddress();
    watch = await(bystander.connect(address));
    nextAccepted();
  }

  Worker.Builder builder() {
    return context.workerBuilder().connectTimeout(NEVER).peerTimeout(NEVER).closeTimeout(NEVER);
  }

  void accept(Endpoint endpoint) {
    all.add(endpoint);
    accepted.add(endpoint);
  }

  Endpoint nextAccepted() {
    Waits.until("a connection is accepted", () -> !accepted.isEmpty());
    return accepted.remove();
  }

  /** Closes the endpoints that the test has not asked for, and returns how many there were. */
  int discardAccepted() {
    int count = 0;
    for (Endpoint next = accepted.poll(); next != null; next = accepted.poll()) {
      next.abort();
      count++;
    }
    return count;
  }

  /** Who a neighbour of the worker's would be, from what any client without a secret is told. */
  Identity neighbour() {
    try (var socket = RawSocket.dial(address)) {
      Identity host = Opening.asClient(socket, RawSocket.NOTHING, Identity.WITHOUT_UCX);
      assertThat(host.lanes()).as("shared memory alone").isOne();
      return new Identity(1, host.neighbourhood(), host.ucxMinor(), host.lanes(), 0);
    }
  }

  /** Waits until the peer has been cut off, and returns the reason that its endpoint gives. */
  String reasonForCutting(SocketPeer peer) {
    peer.socket.readToEnd();
    Throwable failure = failureOf(nextAccepted().closed());
    assertThat(failure).isInstanceOf(PeerFailedException.class);
    return failure.getMessage();
  }

  void checkBystander() {
    assertThat(Bytes.textAndClose(await(watch.request(ECHO, Bytes.of("here"), NULL))))
        .isEqualTo("here");
  }

  static byte[] pattern(int size, long seed) {
    return Bytes.pattern(size, seed).toArray(JAVA_BYTE);
  }

  static byte[] bytesOf(Buffer buffer) {
    try (buffer) {
      return buffer.segment().toArray(JAVA_BYTE);
    }
  }

  @Override
  public void close() {
    try (context) {
      checkBystander();
      assertThat(accepted).as("the accepts that the test did not expect").isEmpty();
      watch.abort();
      all.forEach(Endpoint::abort);
      Leftovers.requireNone(Duration.ofSeconds(20), worker, bystander);
    }
  }
}
