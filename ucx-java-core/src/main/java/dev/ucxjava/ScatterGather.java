package dev.ucxjava;

import dev.ucxjava.internal.engine.Connection;
import dev.ucxjava.internal.memory.Scattered;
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
  private final WorkerCore core;
  private final Connection connection;

  ScatterGather(WorkerCore core, Connection connection) {
    this.core = core;
    this.connection = connection;
  }

  /** As {@link Endpoint#send}, for the segments' bytes one after the other. */
  public CompletableFuture<@Nullable Void> send(long tag, List<MemorySegment> data) {
    connection.requireNotReleased();
    core.limits.checkTag(tag);
    Scattered memory = Scattered.forSending(core.payloads, data);
    return core.locked(
        () ->
            core.futureOf(
                core.engine.sender.tagged(
                    connection, tag, false, MemorySegment.NULL, 0, memory.size(), memory)));
  }

  /** As {@link Endpoint#sendMessage(int, MemorySegment, MemorySegment)}, with a gathered body. */
  public CompletableFuture<@Nullable Void> sendMessage(
      int id, MemorySegment header, List<MemorySegment> body) {
    connection.requireNotReleased();
    core.limits.checkMessage(id, header);
    Scattered memory = Scattered.forSending(core.payloads, body);
    return core.locked(
        () ->
            core.futureOf(
                core.engine.sender.message(
                    connection,
                    id,
                    Delivery.AUTOMATIC,
                    header,
                    MemorySegment.NULL,
                    0,
                    memory.size(),
                    memory)));
  }

  /** As {@link Endpoint#receive(long, MemorySegment)}, filling the segments one after the other. */
  public CompletableFuture<Received> receive(long tag, List<MemorySegment> into) {
    connection.requireNotReleased();
    core.limits.checkTag(tag);
    return ScatteringFuture.receive(core.receives, connection, tag, into);
  }
}
