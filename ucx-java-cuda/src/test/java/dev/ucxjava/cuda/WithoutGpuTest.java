package dev.ucxjava.cuda;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ucxjava.Context;
import dev.ucxjava.Endpoint;
import dev.ucxjava.internal.memory.MemoryKind;
import dev.ucxjava.testing.ChildProcess;
import dev.ucxjava.testing.Pair;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** What holds on any machine: the GPU is hidden, or UCX is given no transport for it. */
class WithoutGpuTest {
  private static final long SIZE = 8 << 20;

  private final BlockPool pool = new HostBackedPool(64 << 20, 64 << 20).pool;

  static final class Child {
    public static void main(String[] arguments) {
      System.out.println(Cuda.isAvailable() + " " + Cuda.deviceCount());
      System.out.println(Cuda.unavailableReason().orElseThrow());
      try {
        Cuda.device(0);
      } catch (CudaException e) {
        System.out.println(e.getMessage());
      }
      try (var pair = new Pair()) {
        pair.client.send(1, MemorySegment.ofArray(new byte[] {'o', 'k', 0}));
        try (var message = pair.server.receive(1).join()) {
          System.out.println(message.segment().getString(0));
        }
      }
    }
  }

  @Test
  void saysWhyCudaIsUnavailableAndAllElseWorks() {
    var lines =
        ChildProcess.java(Child.class).env("CUDA_VISIBLE_DEVICES", "").run().lines().toList();
    String reason = lines.get(1);
    assertThat(reason).containsAnyOf("NVIDIA driver", "no CUDA runtime", "cudaErrorNoDevice");
    assertThat(lines).containsExactly("false 0", reason, "CUDA is unavailable: " + reason, "ok");
  }

  @Test
  void deviceMemoryIsRefusedWhereUcxHasNoCudaTransport() {
    try (var pair = new Pair(Context.builder().option("TLS", "tcp").build(), builder -> builder);
        var arena = new CudaArena(pool, MemoryKind.CUDA, false, (_, _) -> {})) {
      Endpoint endpoint = pair.client;
      MemorySegment segment = arena.allocate(100);
      assertThatThrownBy(() -> endpoint.send(1, segment)).hasMessageContainingAll("CUDA", "TLS");
      assertThatThrownBy(() -> endpoint.receive(1, segment)).hasMessageContainingAll("CUDA", "TLS");
      assertThatThrownBy(() -> endpoint.sendMessage(1, MemorySegment.NULL, segment))
          .hasMessageContainingAll("CUDA", "TLS");
    }
    assertThat(pool.usage().usedBytes()).isZero();
  }

  @Test
  void anArenaClosedInFlightIsFreedOnlyAfterwards() {
    try (var pair = new Pair()) {
      CompletableFuture<Void> sent;
      try (var arena = new CudaArena(pool, MemoryKind.HOST, true, (_, _) -> {})) {
        sent = pair.client.send(1, arena.allocate(SIZE).fill((byte) 5));
      }
      assertThat(pool.usage().usedBytes()).isEqualTo(SIZE);
      try (var message = pair.server.receive(1).join();
          var expected = pair.context.allocate(SIZE)) {
        assertThat(message.segment().mismatch(expected.segment().fill((byte) 5))).isEqualTo(-1);
      }
      sent.join();
    }
    assertThat(pool.usage().usedBytes()).isZero();
  }
}
