package dev.ucxjava.cuda.gpu;

import static dev.ucxjava.cuda.gpu.Memory.DEVICE;
import static dev.ucxjava.cuda.gpu.Memory.HOST;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.cuda.Cuda;
import dev.ucxjava.cuda.CudaDevice;
import dev.ucxjava.cuda.example.Kernel;
import dev.ucxjava.cuda.gpu.PeerLink.Api;
import dev.ucxjava.testing.Waits;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestInstance.Lifecycle;

/** Who holds device memory while a send is waiting or under way. */
@NeedsGpu
@TestInstance(Lifecycle.PER_CLASS)
class InFlightTest {
  private static final long SIZE = 8 << 20;

  private CudaDevice gpu;
  private PeerLink link;

  @BeforeAll
  void connect() {
    gpu = Cuda.device(0);
    link = new PeerLink(PeerLink.WITH_IPC);
  }

  @AfterEach
  void allMemoryIsBack() {
    Waits.until("no memory in use", () -> gpu.poolUsage().usedBytes() == 0);
  }

  @AfterAll
  void disconnect() {
    link.close();
  }

  @Test
  void anArenaClosedInFlightIsFreedOnlyAfterwards() throws Exception {
    CompletableFuture<Void> sent;
    try (var arena = gpu.newArena()) {
      sent = link.endpoint.send(Peer.TAG, Pattern.write(arena.allocate(SIZE), 1));
    }
    assertThat(gpu.poolUsage().usedBytes()).isEqualTo(SIZE);
    try (var next = gpu.newArena()) {
      gpu.fill(next.allocate(SIZE), (byte) 0);
    }
    link.peerChecks(Api.TAG, DEVICE, SIZE, 1);
    sent.get();
  }

  @Test
  void aSendWaitsForItsStreamWhileTheWorkerGoesOn() throws Exception {
    try (var stream = gpu.newStream()) {
      var arena = gpu.newArena();
      MemorySegment input = Pattern.write(arena.allocate(SIZE), 2);
      MemorySegment output = Pattern.write(arena.allocate(SIZE), 3);
      CompletableFuture<Void> byTag;
      CompletableFuture<Void> byMessage;
      try (var _ = new Gate(gpu, stream)) {
        stream.copy(input, output);
        assertThat(stream.send(link.endpoint, Peer.TAG, input.asSlice(8)).cancel(false)).isTrue();
        byTag = stream.send(link.endpoint, Peer.TAG, output);
        byMessage = stream.sendMessage(link.endpoint, Peer.MESSAGE_ID, MemorySegment.NULL, output);
        arena.close();
        link.transfer(Api.TAG, HOST, HOST, 1000);
        assertThat(byTag).isNotDone();
      }
      link.peerChecks(Api.TAG, DEVICE, SIZE, 2);
      link.peerChecks(Api.MESSAGE, DEVICE, SIZE, 2);
      byTag.get();
      byMessage.get();
    }
  }

  @Test
  void aRunningKernelDoesNotHoldUpTheWayThroughPinnedMemory() throws Exception {
    try (var bySocket = new PeerLink(PeerLink.SOCKET);
        var stream = gpu.newStream();
        var arena = gpu.newArena()) {
      MemorySegment data = Pattern.write(arena.allocate(SIZE), 6);
      gpu.freeIdleMemory();
      try (var _ = new Gate(gpu, stream)) {
        CompletableFuture<Void> kernel = stream.whenDone();
        CompletableFuture<Void> sent = bySocket.endpoint.send(Peer.TAG, data);
        bySocket.peerChecks(Api.TAG, HOST, SIZE, 6);
        sent.get();
        assertThat(kernel).isNotDone();
      }
      assertThat(bySocket.endpoint.deviceRoute().orElseThrow().protocol()).contains("pinned");
    }
  }

  @Test
  void borrowedMemoryIsReleasedAfterItsSend() throws Exception {
    MemorySegment pointer = Arena.ofAuto().allocate(JAVA_LONG);
    Kernel.call(gpu, "cuMemAlloc_v2", pointer, SIZE);
    sendBorrowed(pointer.get(JAVA_LONG, 0));
  }

  @Test
  void streamOrderedMemoryTravelsToo() throws Exception {
    MemorySegment pointer = Arena.ofAuto().allocate(JAVA_LONG);
    Kernel.call(gpu, "cuMemAllocAsync", pointer, SIZE, MemorySegment.NULL);
    gpu.synchronize();
    sendBorrowed(pointer.get(JAVA_LONG, 0));
  }

  @Test
  void oneThreadAllocatesAndAVirtualOneSends() throws Exception {
    try (var arena = gpu.newArena()) {
      MemorySegment data = Pattern.write(arena.allocate(SIZE), 5);
      var sent =
          CompletableFuture.runAsync(
              () -> link.endpoint.send(Peer.TAG, data).join(), Thread::startVirtualThread);
      link.peerChecks(Api.TAG, DEVICE, SIZE, 5);
      sent.get();
    }
  }

  private void sendBorrowed(long address) throws Exception {
    var released = new CompletableFuture<Void>();
    CompletableFuture<Void> sent;
    try (var borrowed = Cuda.borrow(address, SIZE, () -> released.complete(null))) {
      sent = link.endpoint.sendSync(Peer.TAG, Pattern.write(borrowed.segment(), 4));
    }
    assertThat(released).isNotDone();
    link.peerChecks(Api.TAG, DEVICE, SIZE, 4);
    sent.get();
    released.get();
    Kernel.call(gpu, "cuMemFree_v2", address);
  }
}
