package dev.ucxjava.bench.side;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.ucxjava.Buffer;
import dev.ucxjava.Ranges;
import dev.ucxjava.Region;
import dev.ucxjava.RemoteKey;
import dev.ucxjava.RemoteRegion;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Gets from, or puts into, a region of the server's. A put is timed until it has been flushed. With
 * several pages, each has a random place in the region and in the local buffer.
 */
final class RegionSide extends FutureSide {
  private static final long KEY_TAG = 1;

  private final boolean puts;
  private final int[] remotePages;
  private final int[] localPages;
  private long pageSize;
  private @Nullable Ranges ranges;
  private @Nullable Region own;
  private @Nullable RemoteRegion remote;

  RegionSide(Workload workload, Place place) {
    super(workload, place);
    puts = workload.api() == Workload.Api.PUT;
    remotePages = shuffled(workload.frames(), 1);
    localPages = shuffled(workload.frames(), 2);
  }

  @Override
  public void prepare(long size) {
    if (own != null) {
      own.close();
    }
    super.prepare(Math.multiplyExact(size, workload.frames()));
    pageSize = size;
    ranges = workload.frames() > 1 && size > 0 ? Ranges.pages(size, remotePages, localPages) : null;
    if (place.server()) {
      offerRegion(buffers.size);
    } else {
      attachRegion();
    }
  }

  @Override
  CompletableFuture<?> startSend() {
    if (workload.pageByPage()) {
      return startEachPage();
    }
    if (ranges != null) {
      return puts ? remote().put(ranges, buffers.out) : remote().get(ranges, buffers.in);
    }
    return puts ? remote().put(0, buffers.out) : remote().get(0, buffers.in);
  }

  @Override
  public void ping() {
    startSend().join();
    if (puts && !workload.pageByPage()) {
      remote().flush().join();
    }
  }

  @Override
  public void check() {
    remote().flush().join();
    if (ranges != null) {
      if (puts) {
        remote().get(ranges, buffers.in).join();
      } else {
        unshuffle();
      }
    } else if (puts) {
      remote().get(0, buffers.in).join();
    }
    super.check();
  }

  @Override
  public boolean answersByItself() {
    return place.server();
  }

  private CompletableFuture<?> startEachPage() {
    for (int i = 0; i < remotePages.length; i++) {
      long offset = remotePages[i] * pageSize;
      MemorySegment page =
          (puts ? buffers.out : buffers.in).asSlice(localPages[i] * pageSize, pageSize);
      var _ = puts ? remote().put(offset, page) : remote().get(offset, page);
    }
    return remote().flush();
  }

  /**
   * Gives the pages that were read the order of the region, whose pattern they then have to show.
   */
  private void unshuffle() {
    try (Buffer ordered = memory.allocate(buffers.size)) {
      for (int i = 0; i < remotePages.length; i++) {
        memory.copy(
            buffers.in.asSlice(localPages[i] * pageSize, pageSize),
            ordered.segment().asSlice(remotePages[i] * pageSize, pageSize));
      }
      memory.copy(ordered.segment(), buffers.in);
    }
  }

  private static int[] shuffled(int count, long seed) {
    List<Integer> pages = new ArrayList<>(IntStream.range(0, count).boxed().toList());
    Collections.shuffle(pages, new Random(seed));
    return pages.stream().mapToInt(Integer::intValue).toArray();
  }

  private void offerRegion(long size) {
    own =
        place.memory().onDevice() && size > 0
            ? worker.registerRegion(buffers.in)
            : worker.allocateRegion(Math.max(1, size));
    if (!puts) {
      memory.fill(own.segment().asSlice(0, size), size);
    }
    endpoint().send(KEY_TAG, MemorySegment.ofArray(own.key().toBytes())).join();
  }

  private void attachRegion() {
    try (Buffer key = endpoint().receive(KEY_TAG).join()) {
      remote = endpoint().attach(RemoteKey.fromBytes(key.segment().toArray(JAVA_BYTE))).join();
    }
  }

  private RemoteRegion remote() {
    return Objects.requireNonNull(remote);
  }
}
