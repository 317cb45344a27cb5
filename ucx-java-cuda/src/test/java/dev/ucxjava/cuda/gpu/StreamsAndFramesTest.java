package dev.ucxjava.cuda.gpu;

import static dev.ucxjava.testing.Waits.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.ByteStream;
import dev.ucxjava.Frame;
import dev.ucxjava.FrameAllocator;
import dev.ucxjava.Wire;
import dev.ucxjava.cuda.Cuda;
import dev.ucxjava.testing.Waits;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.CsvSource;

/** Byte streams and lists of frames, from device memory to the peer's and back. */
@NeedsGpu
@ParameterizedClass
@CsvSource(
    delimiter = ' ',
    value = {
      "MANAGED " + PeerLink.WITH_IPC,
      "MANAGED " + PeerLink.SOCKET,
      "PLAIN " + PeerLink.TCP_WITH_IPC
    })
class StreamsAndFramesTest {
  private static final List<Frame> FRAMES =
      List.of(
          new Frame(8, true),
          new Frame(9, false),
          new Frame(0, true),
          new Frame(888_884, true),
          new Frame(2 << 20, false),
          new Frame((40 << 20) + 1, true));

  private final PeerLink link;
  private final Arena host;
  private final Arena device;

  StreamsAndFramesTest(Wire wire, String transports) {
    link = new PeerLink(wire, transports);
    host = Memory.HOST.newArena(link.context);
    device = Memory.DEVICE.newArena(link.context);
  }

  @AfterEach
  void allMemoryIsBack() {
    try (link) {
      host.close();
      device.close();
      Waits.until("no memory in use", () -> Cuda.device(0).poolUsage().usedBytes() == 0);
    }
  }

  @Test
  void aStreamMayBeReadInOtherPiecesThanItWasSent() {
    echoStream(1, 1);
    echoStream(1000, 7);
    echoStream(888_884, 888_884);
    echoStream(888_885, 300_001);
    echoStream((9 << 20) + 3, 5 << 20);
  }

  @Test
  void eachFrameKeepsItsKindOfMemory() {
    FrameAllocator alike = FrameAllocator.of(host, device);
    List<MemorySegment> segments = new ArrayList<>();
    for (Frame frame : FRAMES) {
      segments.add(Pattern.write(alike.allocate(frame), frame.size()));
    }
    link.peer.writeLine("frames");
    await(link.endpoint.frames().send(Peer.TAG, segments));
    try (var echo = await(link.endpoint.frames().receive(Peer.TAG, alike))) {
      for (int i = 0; i < FRAMES.size(); i++) {
        Frame frame = FRAMES.get(i);
        Pattern.check(echo.segments().get(i), frame.size(), frame.size());
        // An empty frame has no memory, and so no kind on its way back.
        if (frame.size() > 0) {
          assertThat(echo.frames().get(i)).isEqualTo(frame);
        }
      }
    }
    link.awaitPeer();
  }

  private void echoStream(long size, long piece) {
    ByteStream stream = link.endpoint.stream();
    MemorySegment echo = device.allocate(size);
    link.peer.writeLine("stream " + size + " " + piece);
    await(stream.send(Pattern.write(device.allocate(size), size)));
    await(stream.receiveAll(echo));
    Pattern.check(echo, size, size);
    link.awaitPeer();
  }
}
