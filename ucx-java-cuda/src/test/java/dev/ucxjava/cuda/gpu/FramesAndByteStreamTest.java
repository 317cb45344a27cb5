package dev.ucxjava.cuda.gpu;

import static dev.ucxjava.testing.Waits.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.Frame;
import dev.ucxjava.FrameAllocator;
import dev.ucxjava.FrameList;
import dev.ucxjava.Wire;
import dev.ucxjava.cuda.Cuda;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Route;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@NeedsGpu
class FramesAndByteStreamTest {
  private static final long SIZE = (5 << 20) + 1;

  @ParameterizedTest
  @EnumSource
  void deviceMemoryTravelsInFramesAndInTheStream(Wire wire) {
    try (var pair = new Pair(Route.SHARED_MEMORY, wire);
        var host = pair.context.newArena();
        var device = Cuda.device(0).newArena()) {
      MemorySegment data = Pattern.write(device.allocate(SIZE), 1);
      var received = pair.server.frames().receive(1, FrameAllocator.of(host, device));
      await(pair.client.frames().send(1, List.of(Pattern.write(host.allocate(9), 2), data)));
      FrameList list = await(received);
      assertThat(list.frames()).containsExactly(new Frame(9, false), new Frame(SIZE, true));
      Pattern.check(list.segments().get(0), 9, 2);
      Pattern.check(list.segments().get(1), SIZE, 1);

      MemorySegment into = device.allocate(SIZE);
      var sent = pair.client.stream().send(data);
      await(pair.server.stream().receiveAll(into.asSlice(0, 7)));
      await(pair.server.stream().receiveAll(into.asSlice(7)));
      await(sent);
      Pattern.check(into, SIZE, 1);
    }
  }
}
