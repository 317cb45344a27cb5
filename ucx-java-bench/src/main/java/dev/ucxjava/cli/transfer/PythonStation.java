package dev.ucxjava.cli.transfer;

import dev.ucxjava.Buffer;
import dev.ucxjava.Context;
import dev.ucxjava.Endpoint;
import dev.ucxjava.EndpointClosedException;
import dev.ucxjava.FrameAllocator;
import dev.ucxjava.Listener;
import dev.ucxjava.PeerFailedException;
import dev.ucxjava.cli.Failure;
import dev.ucxjava.ucxx.PythonEndpoint;
import dev.ucxjava.ucxx.PythonTag;
import dev.ucxjava.ucxx.PythonWorker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** For peers that use UCXX or UCX-Py: a payload is one call of theirs. */
final class PythonStation implements Station {
  private final PythonOptions.Call call;
  private final PythonTag tag;
  private final MessageMemory memory;
  private final PythonWorker worker;

  PythonStation(Context context, CommonOptions options, PythonOptions python) {
    call = python.call(options);
    tag = python.tag(options);
    memory = options.newMemory(context);
    worker =
        PythonWorker.create(
            context, python.dialect(), options.timeout(), _ -> options.workerBuilder(context));
  }

  @Override
  public Listener listen(InetSocketAddress address, Consumer<CompletableFuture<Peer>> onClient) {
    return worker.listen(
        address,
        _ -> true,
        client -> onClient.accept(CompletableFuture.completedFuture(new PythonPeer(client))),
        failure -> onClient.accept(CompletableFuture.failedFuture(failure)));
  }

  @Override
  public Peer connect(InetSocketAddress address) {
    return new PythonPeer(worker.connect(address).join());
  }

  @Override
  public void close() {
    worker.close();
  }

  private final class PythonPeer implements Peer {
    private final PythonEndpoint python;

    PythonPeer(PythonEndpoint python) {
      this.python = python;
    }

    @Override
    public Endpoint endpoint() {
      return python.endpoint();
    }

    @Override
    public String describeMessages() {
      return switch (call) {
        case SEND_OBJ -> "a send_obj with " + tag;
        case SEND -> "a send with " + tag;
        case AM_SEND -> "an am_send";
      };
    }

    @Override
    public CompletableFuture<@Nullable Void> send(MemorySegment header, MemorySegment body) {
      return switch (call) {
        case SEND_OBJ -> python.sendObject(tag, body);
        case SEND -> python.send(tag, body);
        case AM_SEND -> python.sendMessage(body);
      };
    }

    @Override
    public Optional<Message> receive(Duration limit) {
      AtomicReference<@Nullable Buffer> allocated = new AtomicReference<>();
      SegmentAllocator allocator =
          (size, _) -> {
            Buffer buffer = memory.allocate(size);
            allocated.set(buffer);
            return buffer.segment();
          };
      CompletableFuture<Boolean> arrived =
          receiveInto(allocator)
              .handle(
                  (_, failure) -> {
                    if (failure == null || (hasLeft(failure) && allocated.get() == null)) {
                      return failure == null;
                    }
                    Optional.ofNullable(allocated.get()).ifPresent(Buffer::close);
                    throw Failure.of(failure);
                  });
      String what = describeMessages() + " from " + Summary.peerOf(endpoint());
      if (!ConnectionOptions.await(arrived, limit, what)) {
        return Optional.empty();
      }
      Buffer body = Objects.requireNonNullElseGet(allocated.get(), () -> memory.allocate(0));
      return Optional.of(new Message(MemorySegment.NULL, body));
    }

    /** A peer that leaves first, as it may once it has its message, is no failure. */
    @Override
    public void close() {
      try {
        python.closeAsync().join();
      } catch (CompletionException e) {
        if (!hasLeft(e.getCause())) {
          throw e;
        }
      }
    }

    @Override
    public void abort() {
      python.abort();
    }

    private CompletableFuture<MemorySegment> receiveInto(SegmentAllocator allocator) {
      return switch (call) {
        case SEND_OBJ -> python.receiveObject(tag, allocator);
        case SEND -> python.receive(tag, allocator);
        case AM_SEND -> python.receiveMessage(FrameAllocator.of(allocator, allocator));
      };
    }

    private static boolean hasLeft(@Nullable Throwable failure) {
      return failure instanceof EndpointClosedException || failure instanceof PeerFailedException;
    }
  }
}
