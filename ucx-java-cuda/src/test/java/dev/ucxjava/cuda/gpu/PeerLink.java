package dev.ucxjava.cuda.gpu;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.Context;
import dev.ucxjava.Endpoint;
import dev.ucxjava.RemoteRegion;
import dev.ucxjava.Wire;
import dev.ucxjava.Worker;
import dev.ucxjava.testing.ChildProcess;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** A connection from this process to a {@link Peer} with the same settings. */
final class PeerLink implements AutoCloseable {
  static final String WITH_IPC = "TLS=sm,cuda_copy,cuda_ipc";
  static final String WITHOUT_IPC = "TLS=sm,cuda_copy";
  static final String SOCKET = "TLS=self,cuda_copy";
  static final String TCP_WITH_IPC = "TLS=tcp,cuda_copy,cuda_ipc";
  static final String TCP = "TLS=tcp,cuda_copy";
  static final String EVERY_TRANSPORT = "TLS=all";

  private static final Duration LIMIT = Duration.ofSeconds(90);

  enum Api {
    TAG,
    MESSAGE
  }

  final Context context;
  final Worker worker;
  final ChildProcess peer;
  final Endpoint endpoint;
  private long seed;

  PeerLink(String... settings) {
    this(Wire.MANAGED, settings);
  }

  PeerLink(Wire wire, String... settings) {
    context = Peer.newContext(List.of(settings));
    worker = context.workerBuilder().wire(wire).build();
    var accepted = new CompletableFuture<Endpoint>();
    var listener = worker.listen(new InetSocketAddress("127.0.0.1", 0), accepted::complete);
    peer = Peer.connectingTo(listener.localAddress().getPort(), wire, settings).start();
    try {
      endpoint = accepted.orTimeout(30, TimeUnit.SECONDS).join();
    } catch (RuntimeException e) {
      close();
      throw new AssertionError("The peer did not connect: " + peer.stdout() + peer.stderr(), e);
    }
  }

  /** Sends fresh bytes, and returns once the peer has checked every one. */
  void transfer(Api api, Memory from, Memory to, long size) {
    try (Arena arena = from.newArena(context)) {
      MemorySegment data = Pattern.write(arena.allocate(size), ++seed);
      CompletableFuture<Void> sent =
          api == Api.TAG
              ? endpoint.send(Peer.TAG, data)
              : endpoint.sendMessage(Peer.MESSAGE_ID, MemorySegment.NULL, data);
      peerChecks(api, to, size, seed);
      sent.orTimeout(LIMIT.toSeconds(), TimeUnit.SECONDS).join();
    }
  }

  void peerChecks(Api api, Memory memory, long size, long expectedSeed) {
    String verb = api == Api.TAG ? "tag" : "message";
    peer.writeLine("%s %s %d %d".formatted(verb, memory, size, expectedSeed));
    awaitPeer();
  }

  /** Has the peer offer a region that holds the pattern with that seed, and attaches it. */
  RemoteRegion peersRegion(Memory memory, long size, long patternSeed) {
    peer.writeLine("region %s %d %d".formatted(memory, size, patternSeed));
    awaitPeer();
    return Peer.attach(endpoint);
  }

  void awaitPeer() {
    peer.awaitLine("done", LIMIT);
  }

  /** Checks that the peer ends with status 0, having printed nothing of its own or of UCX's. */
  void assertPeerEndsSilently() {
    peer.closeInput();
    assertThat(peer.awaitSuccess().replace("done\n", "")).isEmpty();
    assertThat(peer.stderr()).isEmpty();
  }

  @Override
  public void close() {
    peer.close();
    context.close();
  }
}
