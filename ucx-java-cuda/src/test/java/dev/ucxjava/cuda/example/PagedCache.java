package dev.ucxjava.cuda.example;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import dev.ucxjava.Context;
import dev.ucxjava.Endpoint;
import dev.ucxjava.Ranges;
import dev.ucxjava.RemoteKey;
import dev.ucxjava.Tags;
import dev.ucxjava.Worker;
import dev.ucxjava.cuda.Cuda;
import dev.ucxjava.cuda.CudaDevice;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * One process holds a cache of pages on its GPU, and another pulls those of one request into its
 * own cache. Run it with no argument to be the owner, and with the owner's port to pull.
 */
public final class PagedCache {
  private static final long KEY = Tags.of("key");
  private static final long PAGE_TABLE = Tags.of("page table");
  private static final long PAGE_SIZE = 32 << 10;
  private static final int CACHE_PAGES = 4096;
  private static final int REQUEST_PAGES = 1024;

  private PagedCache() {}

  public static void main(String[] arguments) {
    CudaDevice gpu = Cuda.device(0);
    try (var context = Context.builder().remoteMemory(true).build();
        var worker = context.newWorker();
        var arena = gpu.newArena()) {
      MemorySegment cache = arena.allocate(CACHE_PAGES * PAGE_SIZE);
      if (arguments.length == 0) {
        own(worker, gpu, cache);
      } else {
        pull(worker, gpu, cache, Integer.parseInt(arguments[0]));
      }
    }
  }

  private static void own(Worker worker, CudaDevice gpu, MemorySegment cache) {
    int[] pages = freePages();
    for (int i = 0; i < pages.length; i++) {
      gpu.fill(cache.asSlice(pages[i] * PAGE_SIZE, PAGE_SIZE), (byte) i);
    }
    var accepted = new CompletableFuture<Endpoint>();
    try (var region = worker.registerRegion(cache);
        var listener = worker.listen(new InetSocketAddress("127.0.0.1", 0), accepted::complete)) {
      System.out.println("listening on port " + listener.localAddress().getPort());
      Endpoint peer = accepted.orTimeout(1, TimeUnit.MINUTES).join();
      peer.send(KEY, MemorySegment.ofArray(region.key().asReadOnly().toBytes())).join();
      peer.send(PAGE_TABLE, MemorySegment.ofArray(pages)).join();
      peer.closed().join();
    }
  }

  private static void pull(Worker worker, CudaDevice gpu, MemorySegment cache, int port) {
    int[] ours = freePages();
    try (var owner = worker.connect(new InetSocketAddress("127.0.0.1", port)).join();
        var key = owner.receive(KEY).join();
        var table = owner.receive(PAGE_TABLE).join();
        var remote = owner.attach(RemoteKey.fromBytes(key.segment().toArray(JAVA_BYTE))).join()) {
      int[] theirs = table.segment().toArray(JAVA_INT);
      remote.get(Ranges.pages(PAGE_SIZE, theirs, ours), cache).join();
    }
    byte[] last = new byte[1];
    for (int i = 0; i < ours.length; i++) {
      gpu.copy(cache.asSlice((ours[i] + 1) * PAGE_SIZE - 1, 1), MemorySegment.ofArray(last));
      if (last[0] != (byte) i) {
        throw new IllegalStateException("Page " + i + " of the request is not in its place");
      }
    }
    System.out.println("pulled " + ours.length + " pages");
  }

  /** Stands for an allocator of pages that has been in use for a while. */
  private static int[] freePages() {
    return new Random().ints(0, CACHE_PAGES).distinct().limit(REQUEST_PAGES).toArray();
  }
}
