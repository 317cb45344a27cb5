package dev.ucxjava;

import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ucxjava.internal.memory.Accelerator;
import dev.ucxjava.internal.memory.Accelerator.HostBuffer;
import dev.ucxjava.internal.memory.BufferPool;
import dev.ucxjava.internal.memory.DeviceCopy;
import dev.ucxjava.internal.memory.MemoryKind;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.memory.MemoryOwners;
import dev.ucxjava.internal.memory.Payloads;
import dev.ucxjava.internal.memory.RangeCopy;
import dev.ucxjava.internal.os.NativeMemory;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.ChildProcess;
import dev.ucxjava.testing.Layout;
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
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Our handling of device memory in streams, frames and regions, without a GPU: host memory that is
 * labelled as a device's, and that Java cannot touch. UCX sees host memory, so its part is not
 * tested here.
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
    private static final AtomicInteger LENT = new AtomicInteger();
    private static final AtomicInteger MOST_LENT = new AtomicInteger();

    /** Without any, the bytes go through the pool's memory. */
    private static volatile boolean hasPinnedMemory;

    @Override
    public Map<String, String> prepare(Path ucxFolder, UnaryOperator<String> setting) {
      return Map.of();
    }

    @Override
    public void attachThread() {}

    @Override
    public HostBuffer takeHostBuffer(long size) {
      if (!hasPinnedMemory) {
        return null;
      }
      MOST_LENT.accumulateAndGet(LENT.incrementAndGet(), Math::max);
      Arena arena = Arena.ofShared();
      return new HostBuffer(
          arena.allocate(size).address(),
          () -> {
            arena.close();
            LENT.decrementAndGet();
          });
    }

    @Override
    public boolean copy(long source, long target, long size) {
      NativeMemory.copy(source, target, size);
      return true;
    }

    @Override
    public int deviceOf(long address) {
      return NO_DEVICE;
    }

    @Override
    public boolean isOfFirstDevice(long address) {
      return true;
    }

    @Override
    public <T> T onDevice(int device, Supplier<T> work) {
      throw new AssertionError("there is no device " + device);
    }

    /** It copies as late as a device may. */
    @Override
    public DeviceCopy startStaging(RangeCopy copy, int device) {
      return () -> {
        copy.forEach(NativeMemory::copy);
        return true;
      };
    }

    @Override
    public DeviceCopy startDirect(RangeCopy copy, int device) {
      throw new AssertionError("there is no device " + device);
    }
  }

  @Test
  void aUcxThatServesOneDeviceRefusesTheMemoryOfAnother() {
    Device device = new Device();
    MemorySegment first = device.allocate(8, 1);
    MemorySegment second = device.allocate(8, 2);
    Payloads payloads =
        new Payloads(new BufferPool(1 << 20), Set.of(), address -> address == first.address());

    payloads.forSending(first, 0, 8).release();
    assertThatThrownBy(() -> payloads.forSending(second, 0, 8))
        .hasMessageContaining("only the first GPU");
    assertThatThrownBy(() -> payloads.forReceiving(second, 0, 8))
        .hasMessageContaining("only the first GPU");
  }

  @Test
  void thePlainWireRefusesDeviceMemoryInRemoteAccess() throws ReflectiveOperationException {
    try (Pair pair =
            new Pair(
                Context.builder().remoteMemory(true).build(), builder -> builder.wire(Wire.PLAIN));
        Region region = pair.serverWorker.allocateRegion(8);
        RemoteRegion remote = await(pair.client.attach(region.key()))) {
      Field unsupported = Payloads.class.getDeclaredField("unsupported");
      unsupported.setAccessible(true);
      unsupported.set(pair.context.core.payloads(), Set.of());
      MemorySegment onDevice = new Device().allocate(8, 1);
      Ranges all = Ranges.builder().add(0, 0, 8).build();

      assertThatThrownBy(() -> pair.serverWorker.registerRegion(onDevice))
          .hasMessageContaining("use the managed wire");
      assertThatThrownBy(() -> remote.get(0, onDevice))
          .hasMessageContaining("use the managed wire");
      assertThatThrownBy(() -> remote.put(all, onDevice))
          .hasMessageContaining("use the managed wire");
    }
  }

  @Test
  void streamsFramesAndRegionsCarryDeviceMemory(@TempDir Path folder) throws IOException {
    Path services = Files.createDirectories(folder.resolve("META-INF/services"));
    Files.writeString(services.resolve(Accelerator.class.getName()), Copier.class.getName());
    String output =
        ChildProcess.java(SimulatedDeviceTest.class)
            .jvmOptions("-cp", folder + ":" + System.getProperty("java.class.path"))
            .run();
    assertThat(output.lines()).containsExactly("MANAGED", "PLAIN", "SHARED_MEMORY", "SOCKET");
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
    for (Route route : List.of(Route.SHARED_MEMORY, Route.SOCKET)) {
      try (Pair pair = new Pair(route.builder().remoteMemory(true).build(), builder -> builder)) {
        unsupported.set(pair.context.core.payloads(), Set.of());
        regions(pair, new Device());
        transfersThatWaitHoldNoPinnedMemory(pair, new Device());
        System.out.println(route);
      }
    }
  }

  private static void regions(Pair pair, Device device) {
    Layout layout = Layout.random(1, 700, 30_000);
    MemorySegment theirs = device.allocate(layout.size(), 1);
    try (Region onDevice = pair.serverWorker.registerRegion(theirs);
        Region onHost = pair.serverWorker.allocateRegion(layout.size())) {
      for (Region region : List.of(onDevice, onHost)) {
        MemorySegment seen = Bytes.fill(Device.peek(region.segment()), 1);
        MemorySegment ours = device.allocate(layout.size(), 2);
        try (RemoteRegion remote = await(pair.client.attach(region.key()))) {
          await(remote.get(layout.ranges(), ours));
          assertThat(
                  Device.peek(ours)
                      .mismatch(layout.afterGet(seen, Bytes.pattern(layout.size(), 2))))
              .isEqualTo(-1);
          await(remote.put(0, device.allocate(layout.size(), 3)));
          await(remote.flush());
          Bytes.check(seen, layout.size(), 3);
          await(remote.put(layout.ranges(), ours));
          await(remote.flush());
          assertThat(
                  seen.mismatch(
                      layout.afterPut(Bytes.pattern(layout.size(), 3), Device.peek(ours))))
              .isEqualTo(-1);
        }
      }
      RemoteKey key = RemoteKey.fromBytes(onDevice.key().toBytes());
      try (RemoteRegion remote = await(pair.client.attach(key))) {
        assertThatThrownBy(() -> remote.updateLong(0, AtomicOperation.ADD, 1))
            .hasMessageContaining("no atomics on GPU memory");
      }
    }
  }

  private static void transfersThatWaitHoldNoPinnedMemory(Pair pair, Device device) {
    long size = 5 << 20;
    MemorySegment source = device.allocate(size, 4);
    MemorySegment target = device.allocate(size, 0);
    Copier.MOST_LENT.set(0);
    Copier.hasPinnedMemory = true;
    try (Region region = pair.serverWorker.registerRegion(device.allocate(size, 0));
        RemoteRegion remote = await(pair.client.attach(region.key()))) {
      manyAtOnce(() -> remote.put(0, source));
      await(remote.flush());
      manyAtOnce(() -> remote.get(0, target));
    }
    Bytes.check(Device.peek(target), size, 4);
    manyAtOnce(
        () -> CompletableFuture.allOf(pair.server.receive(1, target), pair.client.send(1, source)));
    assertThat(Copier.MOST_LENT).hasValueBetween(1, 4);
    Copier.hasPinnedMemory = false;
  }

  private static void manyAtOnce(Supplier<CompletableFuture<?>> start) {
    Stream.generate(start).limit(32).toList().forEach(future -> await(future));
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
