package dev.ucxjava.cuda.gpu;

import static dev.ucxjava.cuda.gpu.Memory.DEVICE;

import dev.ucxjava.Ranges;
import dev.ucxjava.RemoteRegion;
import dev.ucxjava.cuda.Cuda;
import dev.ucxjava.testing.Layout;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * Times the reading of shuffled pages of another process's GPU memory, for the kit's {@code
 * compare}.
 */
final class PageFigures {
  private static final int PAGES = 8192;
  private static final long NANOS_PER_FIGURE = 500_000_000;

  private PageFigures() {}

  public static void main(String[] arguments) {
    try (var link = new PeerLink(PeerLink.WITH_IPC);
        var arena = Cuda.device(0).newArena()) {
      for (int pageSize : new int[] {4 << 10, 32 << 10}) {
        Layout layout = Layout.pages(1, PAGES, pageSize);
        Ranges ranges = layout.ranges();
        MemorySegment ours = arena.allocate(layout.size());
        try (RemoteRegion remote = link.peersRegion(DEVICE, layout.size(), 1)) {
          medianMicros(() -> remote.get(ranges, ours));
          for (String owner : List.of("busy", "idle")) {
            link.peer.writeLine(owner);
            link.awaitPeer();
            System.out.printf(
                "%d pages of %5d B, owner %s:   in one piece %d   as Ranges %d%n",
                PAGES,
                pageSize,
                owner,
                medianMicros(() -> remote.get(0, ours)),
                medianMicros(() -> remote.get(ranges, ours)));
          }
          System.out.printf(
              "making those Ranges: %d%n",
              medianMicros(() -> CompletableFuture.completedFuture(layout.ranges())));
        }
      }
    }
  }

  private static long medianMicros(Supplier<CompletableFuture<?>> operation) {
    List<Long> times = new ArrayList<>();
    for (long end = System.nanoTime() + NANOS_PER_FIGURE; System.nanoTime() - end < 0; ) {
      long start = System.nanoTime();
      operation.get().join();
      times.add(System.nanoTime() - start);
    }
    Collections.sort(times);
    return times.get(times.size() / 2) / 1000;
  }
}
