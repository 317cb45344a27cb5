package dev.ucxjava.bench.side;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.ucxjava.Buffer;
import dev.ucxjava.Region;
import dev.ucxjava.RemoteKey;
import dev.ucxjava.RemoteRegion;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Gets from, or puts into, a region of the server's. A put is timed until it has been flushed. */
final class RegionSide extends FutureSide {
  private static final long KEY_TAG = 1;

  private final boolean puts;
  private @Nullable Region own;
  private @Nullable RemoteRegion remote;

  RegionSide(Workload workload, Place place) {
    super(workload, place);
    puts = workload.api() == Workload.Api.PUT;
  }

  @Override
  public void prepare(long size) {
    super.prepare(size);
    if (place.server()) {
      offerRegion(size);
    } else {
      attachRegion();
    }
  }

  @Override
  CompletableFuture<?> startSend() {
    return puts ? remote().put(0, buffers.out) : remote().get(0, buffers.in);
  }

  @Override
  public void ping() {
    startSend().join();
    if (puts) {
      remote().flush().join();
    }
  }

  @Override
  public void check() {
    if (puts) {
      remote().get(0, buffers.in).join();
    }
    super.check();
  }

  @Override
  public boolean answersByItself() {
    return place.server();
  }

  private void offerRegion(long size) {
    if (own != null) {
      own.close();
    }
    own = worker.allocateRegion(Math.max(1, size));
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
