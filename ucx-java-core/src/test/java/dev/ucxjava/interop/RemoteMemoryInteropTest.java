package dev.ucxjava.interop;

import static dev.ucxjava.testing.Waits.await;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.Buffer;
import dev.ucxjava.Context;
import dev.ucxjava.Endpoint;
import dev.ucxjava.Region;
import dev.ucxjava.RemoteKey;
import dev.ucxjava.RemoteRegion;
import dev.ucxjava.Wire;
import dev.ucxjava.Worker;
import dev.ucxjava.WorkerAddress;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.ChildProcess;
import dev.ucxjava.testing.Route;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.openucx.jucx.ucp.UcpEndpoint;
import org.openucx.jucx.ucp.UcpEndpointParams;
import org.openucx.jucx.ucp.UcpMemMapParams;
import org.openucx.jucx.ucp.UcpMemory;
import org.openucx.jucx.ucp.UcpParams;
import org.openucx.jucx.ucp.UcpRemoteKey;

/** Raw keys and raw worker addresses, to and from a JUCX process on UCX's default segments. */
class RemoteMemoryInteropTest {
  private static final int SIZE = 3 << 20;
  private static final HexFormat HEX = HexFormat.of();

  @ParameterizedTest
  @EnumSource(names = {"SHARED_MEMORY", "TCP"})
  void eachSideGetsAndPutsTheOthersMemory(Route route) {
    try (Context context = route.builder().remoteMemory(true).build()) {
      Worker worker = context.workerBuilder().wire(Wire.PLAIN).build();
      Region ours = worker.allocateRegion(SIZE);
      Bytes.fill(ours.segment(), 1);
      ChildProcess.Builder program =
          Jucx.program(
                  JucxPeer.class,
                  HEX.formatHex(worker.address().raw()),
                  HEX.formatHex(ours.key().raw()),
                  String.valueOf(ours.key().address()))
              .env("UCX_TLS", route == Route.TCP ? "tcp" : "all")
              .env("UCX_MM_ERROR_HANDLING", "y");
      try (ChildProcess peer = program.start();
          Buffer greeting = await(worker.receive(1))) {
        Bytes.check(ours.segment(), SIZE, 2);

        String[] theirs = Bytes.text(greeting.segment()).split(" ", -1);
        Endpoint endpoint = await(worker.connect(WorkerAddress.ofRaw(HEX.parseHex(theirs[0]))));
        assertThat(endpoint.transports().getFirst().name().equals("tcp"))
            .isEqualTo(route == Route.TCP);
        RemoteKey key = RemoteKey.ofRaw(Long.parseLong(theirs[2]), SIZE, HEX.parseHex(theirs[1]));
        RemoteRegion remote = await(endpoint.attach(key));
        MemorySegment copy = MemorySegment.ofArray(new byte[SIZE]);
        await(remote.get(0, copy));
        Bytes.check(copy, SIZE, 3);
        remote.put(0, Bytes.pattern(SIZE, 4));
        await(remote.closeAsync());
        endpoint.send(2, Bytes.of("!"));
        peer.awaitLine("intact");
        endpoint.abort();
      }
    }
  }

  /** Checks and overwrites our region, then offers its own and checks what we put there. */
  static final class JucxPeer {
    public static void main(String[] arguments) {
      Jucx jucx = new Jucx(new UcpParams().requestTagFeature().requestRmaFeature());
      UcpEndpoint endpoint =
          jucx.worker.newEndpoint(
              new UcpEndpointParams()
                  .setPeerErrorHandlingMode()
                  .setErrorHandler((_, _, reason) -> System.err.println(reason))
                  .setUcpAddress(direct(HEX.parseHex(arguments[0]))));
      jucx.await(endpoint.flushNonBlocking(null));
      UcpRemoteKey key = endpoint.unpackRemoteKey(direct(HEX.parseHex(arguments[1])));
      long address = Long.parseLong(arguments[2]);
      MemorySegment bytes = Arena.global().allocate(SIZE);
      jucx.await(endpoint.getNonBlocking(address, key, bytes.address(), SIZE, null, Jucx.HOST));
      Bytes.check(bytes, SIZE, 1);
      Bytes.fill(bytes, 2);
      jucx.await(endpoint.putNonBlocking(bytes.address(), SIZE, address, key, null, Jucx.HOST));
      jucx.await(endpoint.flushNonBlocking(null));

      UcpMemory memory = jucx.context.memoryMap(new UcpMemMapParams().allocate().setLength(SIZE));
      MemorySegment own = MemorySegment.ofAddress(memory.getAddress()).reinterpret(SIZE);
      Bytes.fill(own, 3);
      String offer =
          hex(jucx.worker.getAddress())
              + " "
              + hex(memory.getRemoteKeyBuffer())
              + " "
              + own.address();
      bytes.setString(0, offer);
      jucx.await(
          endpoint.sendTaggedNonBlocking(bytes.address(), offer.length(), 1, null, Jucx.HOST));
      jucx.await(jucx.worker.recvTaggedNonBlocking(bytes.address(), SIZE, 2, -1, null, Jucx.HOST));
      Bytes.check(own, SIZE, 4);
      System.out.println("intact");
      jucx.progressUntil(() -> false);
    }

    private static ByteBuffer direct(byte[] bytes) {
      return ByteBuffer.allocateDirect(bytes.length).put(bytes).flip();
    }

    private static String hex(ByteBuffer buffer) {
      return HEX.formatHex(MemorySegment.ofBuffer(buffer).toArray(JAVA_BYTE));
    }
  }
}
