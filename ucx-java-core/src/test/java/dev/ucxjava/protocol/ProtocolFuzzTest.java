package dev.ucxjava.protocol;

import static dev.ucxjava.protocol.RawSocket.NOTHING;
import static dev.ucxjava.protocol.RawSocket.join;
import static dev.ucxjava.testing.Waits.await;
import static java.lang.foreign.MemorySegment.NULL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.AtomicOperation;
import dev.ucxjava.Buffer;
import dev.ucxjava.Endpoint;
import dev.ucxjava.Region;
import dev.ucxjava.RemoteKey;
import dev.ucxjava.RemoteRegion;
import dev.ucxjava.protocol.WireFrame.Kind;
import dev.ucxjava.testing.Bytes;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Sends frames, most of them plausible and some damaged, to an endpoint that has an operation of
 * each sort under way.
 */
@Timeout(1800)
class ProtocolFuzzTest {
  private static final int REGION_SIZE = 4096;
  private static final int FETCHED_SIZE = 200;
  private static final int GUARD_SIZE = 4096;
  private static final long LEASE = 1;

  private final Noise noise = new Noise();
  private final Set<String> outcomes = new HashSet<>();

  @Test
  void noFrameHarmsTheWorkerItsMemoryOrItsOtherPeers() throws InterruptedException {
    try (var log = new CapturedLog();
        var host =
            new LibrarySide(builder -> builder.maxMessageSize(1 << 20).receiveWindow(256 << 10));
        Arena arena = host.context.newArena()) {
      host.worker.onMessage(0, message -> message.receive().thenAccept(Buffer::close));
      List<MemorySegment> guards = new ArrayList<>();
      Region region = host.worker.registerRegion(guarded(arena, REGION_SIZE, guards));
      MemorySegment target = guarded(arena, FETCHED_SIZE, guards);
      for (int round = 0; round < Noise.rounds(); round++) {
        playRound(host, region.key(), target);
        host.checkBystander();
        guards.forEach(guard -> Bytes.check(guard, GUARD_SIZE, 1));
      }
      await(region.closeAsync());
      log.requireNoException();
    }
    assertThat(String.join("\n", outcomes))
        .contains(
            "the peer died",
            "unknown type",
            "unknown kind",
            "outside the regions",
            "nobody asked for",
            "maxMessageSize",
            "without credit")
        .doesNotContain("could not be served");
  }

  private void playRound(LibrarySide host, RemoteKey key, MemorySegment target) {
    List<CompletableFuture<?>> futures = new ArrayList<>();
    Endpoint endpoint;
    try (var peer = SocketPeer.connect(host.address, NOTHING)) {
      endpoint = host.nextAccepted();
      peer.attach(LEASE, key.toBytes());
      var attaching = endpoint.attach(key);
      long theirLease = peer.awaitControl(Kind.ATTACH).argument();
      peer.write(WireFrame.control(Kind.GRANT, theirLease));
      RemoteRegion remote = await(attaching);
      futures.add(remote.get(0, target));
      futures.add(remote.updateLong(0, AtomicOperation.ADD, 1));
      futures.add(remote.flush());
      futures.add(endpoint.receive(1, target));
      futures.add(endpoint.receive(2).thenAccept(Buffer::close));
      futures.add(endpoint.request(1, NULL, NULL).thenAccept(Buffer::close));
      futures.add(endpoint.sendSync(1, Bytes.pattern(100, 1)));
      long replyTag = peer.receive().argument();
      if (noise.oneIn(5)) {
        futures.add(endpoint.closeAsync());
      }

      byte[][] frames = new byte[1 + noise.below(40)][];
      Arrays.setAll(
          frames,
          _ -> {
            byte[] frame = plausibleFrame(theirLease, replyTag).encode();
            return noise.oneIn(12) ? noise.mutate(frame) : frame;
          });
      if (noise.oneIn(25)) {
        frames[0] = floodBeyondTheWindow();
      }
      noise.dribble(peer.socket, join(frames));
      peer.socket.finish();
    }
    outcomes.add(await(endpoint.closed().handle((_, failure) -> String.valueOf(failure))));
    futures.forEach(future -> await(future.handle((_, _) -> true)));
    endpoint.close();
  }

  private static byte[] floodBeyondTheWindow() {
    byte[] unwanted = WireFrame.tagged(3, new byte[20_000]).encode();
    return join(Collections.nCopies(16, unwanted).toArray(byte[][]::new));
  }

  private WireFrame plausibleFrame(long theirLease, long replyTag) {
    byte[] body =
        noise.bytes((int) noise.oneOf(0, 1, 96, 97, FETCHED_SIZE, FETCHED_SIZE, 20_000, 100_000));
    long offset = noise.below(REGION_SIZE / 8) * 8L;
    int id = (int) noise.oneOf(0, 1, LibrarySide.ECHO);
    WireFrame message =
        switch (noise.below(3)) {
          case 0 -> WireFrame.tagged(noise.oneOf(1, 2, 3, replyTag), body);
          case 1 -> WireFrame.message(id, noise.bytes(noise.below(200)), body);
          default -> WireFrame.request(id, noise.word(), noise.bytes(noise.below(200)), body);
        };
    return switch (noise.below(20)) {
      case 0, 1, 2 -> message.offered();
      case 3, 4 ->
          WireFrame.of(WireFrame.PIECE, 0, NOTHING, noise.bytes((int) noise.oneOf(1, 50, 100)));
      case 5 ->
          noise.oneIn(2)
              ? WireFrame.put(LEASE, offset, noise.bytes(noise.below(300)))
              : WireFrame.putRanges(
                  LEASE, noise.bytes(30), offset, 10, noise.below(REGION_SIZE), 20);
      case 6 ->
          noise.oneIn(2)
              ? WireFrame.get(LEASE, offset, noise.below(300))
              : WireFrame.getRanges(LEASE, 30, offset, 10, noise.below(REGION_SIZE), 20);
      case 7 ->
          WireFrame.control(
              Kind.ATOMIC, LEASE, noise.below(6) << 8 | 8, offset, noise.word(), noise.word());
      case 8 ->
          WireFrame.bare(
              (int)
                  noise.oneOf(
                      WireFrame.FETCH,
                      WireFrame.DECLINE,
                      WireFrame.FLUSH,
                      WireFrame.FLUSHED,
                      WireFrame.HEARTBEAT),
              1);
      case 9, 10, 11 ->
          WireFrame.control(
              Kind.HELLO + noise.below(16),
              noise.oneOf(0, LEASE, theirLease, replyTag, noise.word()),
              noise.word());
      default -> message;
    };
  }

  private static MemorySegment guarded(Arena arena, int size, List<MemorySegment> guards) {
    MemorySegment all = arena.allocate(size + 2L * GUARD_SIZE, Long.BYTES);
    guards.add(Bytes.fill(all.asSlice(0, GUARD_SIZE), 1));
    guards.add(Bytes.fill(all.asSlice(GUARD_SIZE + (long) size), 1));
    return all.asSlice(GUARD_SIZE, size);
  }
}
