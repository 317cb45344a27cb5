package dev.ucxjava;

import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ucxjava.internal.memory.Accelerator;
import dev.ucxjava.internal.memory.Accelerator.HostBuffer;
import dev.ucxjava.internal.memory.MemoryKind;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.memory.MemoryOwners;
import dev.ucxjava.internal.memory.Payloads;
import dev.ucxjava.internal.os.NativeMemory;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.ChildProcess;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Route;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Our handling of device memory in streams and frames, without a GPU: host memory that is labelled
 * as a device's, and that Java cannot touch. UCX sees host memory, so its part is not tested here.
 */
class SimulatedDeviceTest {
  /** Confined to a thread that has ended. */
  private static final class Device extends MemoryOwner {
    private static final Arena BACKING = Arena.ofAuto();

    private final MemorySegment window =
        CompletableFuture.supplyAsync(
                () -> MemorySegment.NULL.reinterpret(Long.MAX_VALUE, Arena.ofConfined(), null),
                Thread.ofPlatform()::start)
            .join();

    Device() {
      super(MemoryKind.CUDA);
      MemoryOwners.register(window.scope(), this);
    }

    MemorySegment allocate(long size, long seed) {
      return window.asSlice(Bytes.fill(BACKING.allocate(size), seed).address(), size);
    }

    static MemorySegment peek(MemorySegment onDevice) {
      return MemorySegment.ofAddress(onDevice.address()).reinterpret(onDevice.byteSize());
    }

    @Override
    protected void free() {
      throw new AssertionError("released too often");
    }
  }

  /** A service only in the child, as a process has one for good. */
  public static final class Copier implements Accelerator {
    @Override
    public Map<String, String> prepare(Path ucxFolder, UnaryOperator<String> setting) {
      return Map.of();
    }

    @Override
    public void attachThread() {}

    @Override
    public HostBuffer takeHostBuffer(long size) {
      return null;
    }

    @Override
    public boolean copy(long source, long target, long size) {
      NativeMemory.copy(source, target, size);
      return true;
    }
  }

  @Test
  void streamsAndFramesCarryDeviceMemory(@TempDir Path folder) throws IOException {
    Path services = Files.createDirectories(folder.resolve("META-INF/services"));
    Files.writeString(services.resolve(Accelerator.class.getName()), Copier.class.getName());
    String output =
        ChildProcess.java(SimulatedDeviceTest.class)
            .jvmOptions("-cp", folder + ":" + System.getProperty("java.class.path"))
            .run();
    assertThat(output.lines()).containsExactly("MANAGED", "PLAIN");
  }

  static void main(String[] arguments) throws ReflectiveOperationException {
    Field unsupported = Payloads.class.getDeclaredField("unsupported");
    unsupported.setAccessible(true);
    for (Wire wire : Wire.values()) {
      try (Pair pair = new Pair(Route.SHARED_MEMORY, wire)) {
        unsupported.set(pair.context.core.payloads(), Set.of());
        Device device = new Device();
        stream(pair, device);
        frames(pair, device);
        pair.awaitIdle();
        System.out.println(wire);
      }
    }
  }

  private static void stream(Pair pair, Device device) {
    ByteStream in = pair.server.stream();
    CompletableFuture<Void> starved = in.receiveAll(device.allocate(2000, 0));
    await(pair.client.stream().send(device.allocate(1000, 1)));
    until("it has arrived", () -> pair.server.traffic().bytesReceived() == 1000);
    assertThat(starved.cancel(false)).isTrue();

    MemorySegment into = device.allocate(1000, 0);
    await(in.receiveAll(into.asSlice(0, 7)));
    assertThat(await(in.receive(into.asSlice(7)))).isEqualTo(993);
    Bytes.check(Device.peek(into), 1000, 1);
  }

  private static void frames(Pair pair, Device device) {
    List<MemorySegment> mixed =
        List.of(device.allocate(8, 1), Bytes.pattern(9, 2), device.allocate(0, 3));
    assertThatThrownBy(() -> pair.client.scatterGather().send(1, mixed))
        .hasMessageContaining("as frames");
    pair.client.frames().send(1, mixed);

    FrameAllocator alike = FrameAllocator.of(Arena.ofAuto(), (size, _) -> device.allocate(size, 0));
    FrameList list = await(pair.server.frames().receive(1, alike));
    assertThat(list.frames())
        .containsExactly(new Frame(8, true), new Frame(9, false), new Frame(0, true));
    assertThat(list.segments().get(0).isAccessibleBy(Thread.currentThread())).isFalse();
    Bytes.check(Device.peek(list.segments().get(0)), 8, 1);
    Bytes.check(list.segments().get(1), 9, 2);
  }
}
