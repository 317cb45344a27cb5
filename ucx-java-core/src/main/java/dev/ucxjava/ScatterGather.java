package dev.ucxjava;

import dev.ucxjava.internal.worker.EndpointCore;
import dev.ucxjava.internal.worker.Results;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * An endpoint's operations on one message that lies in several segments of host memory. The message
 * is an ordinary one: the other side may use one segment, or cut it elsewhere. Threads, memory and
 * failures are as for {@link Endpoint}, segment by segment; device memory is refused with an {@link
 * IllegalArgumentException}.
 */
public final class ScatterGather {
  private final EndpointCore core;
  private final Results.Described<Received> described;

  ScatterGather(EndpointCore core, Results.Described<Received> described) {
    this.core = core;
    this.described = described;
  }

  /** As {@link Endpoint#send}, for the segments' bytes one after the other. */
  public CompletableFuture<@Nullable Void> send(long tag, List<MemorySegment> data) {
    return core.send(tag, data);
  }

  /** As {@link Endpoint#sendMessage(int, MemorySegment, MemorySegment)}, with a gathered body. */
  public CompletableFuture<@Nullable Void> sendMessage(
      int id, MemorySegment header, List<MemorySegment> body) {
    return core.sendMessage(id, header, body);
  }

  /** As {@link Endpoint#receive(long, MemorySegment)}, filling the segments one after the other. */
  public CompletableFuture<Received> receive(long tag, List<MemorySegment> into) {
    return core.inbox().scattered(tag, into, described);
  }
}
