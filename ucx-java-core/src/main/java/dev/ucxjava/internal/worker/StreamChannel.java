package dev.ucxjava.internal.worker;

import dev.ucxjava.CloseTimeoutException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousCloseException;
import java.nio.channels.ByteChannel;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.ClosedChannelException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A blocking channel over an endpoint's stream. */
final class StreamChannel implements ByteChannel {
  /** A write goes in slices, as most buffers have to be copied. */
  private static final int SLICE = 1 << 20;

  private final StreamCore stream;
  private final EndpointCore endpoint;
  private final boolean closeConfirmsDelivery;
  private final AtomicBoolean open = new AtomicBoolean(true);
  private final ReentrantLock reading = new ReentrantLock();
  private final ReentrantLock writing = new ReentrantLock();
  private volatile boolean written;

  StreamChannel(StreamCore stream, EndpointCore endpoint, boolean closeConfirmsDelivery) {
    this.stream = stream;
    this.endpoint = endpoint;
    this.closeConfirmsDelivery = closeConfirmsDelivery;
  }

  @Override
  public int read(ByteBuffer into) throws IOException {
    reading.lock();
    try {
      int size = await(() -> stream.receive(MemorySegment.ofBuffer(into))).intValue();
      into.position(into.position() + Math.max(size, 0));
      return size;
    } finally {
      reading.unlock();
    }
  }

  @Override
  public int write(ByteBuffer data) throws IOException {
    writing.lock();
    try {
      int total = data.remaining();
      do {
        int size = Math.min(SLICE, data.remaining());
        written = true;
        this.<@Nullable Void>await(
            () -> stream.send(MemorySegment.ofBuffer(data).asSlice(0, size)));
        data.position(data.position() + size);
      } while (data.hasRemaining());
      return total;
    } finally {
      writing.unlock();
    }
  }

  @Override
  public boolean isOpen() {
    return open.get() && !endpoint.connection.isReleased();
  }

  @Override
  public void close() throws IOException {
    if (!open.getAndSet(false)) {
      return;
    }
    try {
      endpoint.closeAsync().join();
    } catch (CompletionException e) {
      // On the plain wire a peer that closed first looks like one that died.
      if (written && (closeConfirmsDelivery || e.getCause() instanceof CloseTimeoutException)) {
        throw new IOException("written bytes may be lost: " + e.getMessage(), e.getCause());
      }
    }
  }

  private <T extends @Nullable Object> T await(Supplier<CompletableFuture<T>> operation)
      throws IOException {
    if (!isOpen()) {
      throw new ClosedChannelException();
    }
    CompletableFuture<T> future;
    try {
      future = operation.get();
    } catch (IllegalStateException e) {
      throw isOpen() ? new IOException(e.getMessage(), e) : new AsynchronousCloseException();
    }
    try {
      return future.get();
    } catch (ExecutionException e) {
      throw isOpen()
          ? new IOException(e.getMessage(), e.getCause())
          : new AsynchronousCloseException();
    } catch (InterruptedException e) {
      open.set(false);
      endpoint.abort();
      // The buffer is not the caller's again until the operation has ended.
      future.handle((_, _) -> true).join();
      Thread.currentThread().interrupt();
      throw new ClosedByInterruptException();
    }
  }
}
