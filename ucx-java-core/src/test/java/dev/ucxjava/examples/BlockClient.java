package dev.ucxjava.examples;

import dev.ucxjava.Buffer;
import dev.ucxjava.Reconnector;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** Calls a {@link BlockServer}, from any number of threads and across its restarts. */
public record BlockClient(Reconnector server, Duration deadline) {
  void put(long key, MemorySegment block) {
    call(BlockServer.PUT, key, block).close();
  }

  Buffer get(long key) {
    return call(BlockServer.GET, key, MemorySegment.NULL);
  }

  private Buffer call(int id, long key, MemorySegment body) {
    return server
        .endpoint()
        .thenCompose(
            endpoint -> endpoint.request(id, MemorySegment.ofArray(new long[] {key}), body))
        .orTimeout(deadline.toMillis(), TimeUnit.MILLISECONDS)
        .join();
  }
}
