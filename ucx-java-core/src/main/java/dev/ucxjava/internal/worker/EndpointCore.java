package dev.ucxjava.internal.worker;

import dev.ucxjava.CloseTimeoutException;
import dev.ucxjava.Delivery;
import dev.ucxjava.DeviceRoute;
import dev.ucxjava.Traffic;
import dev.ucxjava.Transport;
import dev.ucxjava.UcxException;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.Owner;
import dev.ucxjava.internal.log.Log;
import dev.ucxjava.internal.memory.Block;
import dev.ucxjava.internal.memory.Gift;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.memory.Part;
import dev.ucxjava.internal.memory.Payloads;
import dev.ucxjava.internal.memory.PoolFullException;
import dev.ucxjava.internal.memory.Scattered;
import dev.ucxjava.internal.memory.SharedPages;
import dev.ucxjava.internal.stream.FrameLists;
import dev.ucxjava.internal.transfer.Dialect;
import dev.ucxjava.internal.transfer.SendForm;
import dev.ucxjava.internal.transfer.Sender;
import dev.ucxjava.internal.worker.progress.CloseFutures;
import dev.ucxjava.internal.worker.progress.Driver;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A worker's connection. Each call checks its arguments and retains its memory, and only then takes
 * the lock to start an operation. For any thread.
 */
public final class EndpointCore implements Owner {
  /** Whoever waits for it to open. Called under the lock. */
  interface Opening {
    /** Returns the object by which users know it. */
    Object opened(EndpointCore core);

    void failed(UcxException failure);
  }

  final WorkerCore worker;
  final Connection connection;

  final Calls calls;
  private final Driver driver;
  private final Dialect dialect;
  private final Payloads payloads;
  private final Sender sender;
  private final Inbox inbox;
  private final CloseFutures closed;

  /** The futures of {@link #whenWritable()}, while the queue is full. */
  private @Nullable CloseFutures awaitingRoom;

  private @Nullable Opening opening;
  private @Nullable Object front;

  EndpointCore(WorkerCore worker, Connection connection, Opening opening) {
    this.worker = worker;
    this.connection = connection;
    this.opening = opening;
    this.driver = worker.driver;
    this.dialect = worker.transfers.dialect();
    this.payloads = worker.transfers.payloads();
    this.sender = worker.transfers.sender();
    this.inbox = new Inbox(worker, connection);
    this.calls = new Calls(connection);
    this.closed = new CloseFutures(driver);
  }

  static @Nullable EndpointCore of(@Nullable Connection connection) {
    return connection == null ? null : (EndpointCore) connection.owner();
  }

  /** The object by which users know it, once it has opened. */
  public <E> E front(Class<E> type) {
    return type.cast(Objects.requireNonNull(front));
  }

  /** The receives from this peer. */
  public Inbox inbox() {
    return inbox;
  }

  /** Sends a tag message; a synchronous one ends only once the peer has matched it. */
  public CompletableFuture<@Nullable Void> send(long tag, MemorySegment data, boolean synchronous) {
    checkTag(tag);
    long size = data.byteSize();
    MemoryOwner memory;
    try {
      memory = payloads.forSending(data, 0, size);
    } catch (PoolFullException e) {
      return refused(e);
    }
    CompletableFuture<@Nullable Void> sent;
    driver.lock();
    try {
      sent =
          driver.futureOf(
              synchronous
                  ? sender.body(connection, SendForm.SYNCHRONOUS, tag, data, 0, size, memory)
                  : sender.tagged(connection, tag, data, 0, size, memory));
    } finally {
      driver.unlock();
    }
    if (connection.lane().isBackedUp()) {
      driver.passedWithoutWaiting();
    }
    return sent;
  }

  /** Refuses what {@link #handOver} could not take. */
  public void checkTag(long tag) {
    connection.requireNotReleased();
    dialect.checkTag(tag);
  }

  /** Sends the data, and takes over the user's handle to its memory. */
  public CompletableFuture<@Nullable Void> handOver(
      long tag, MemorySegment data, MemoryOwner handle) {
    Gift gift =
        handle instanceof Block block
                && data.byteSize() >= SharedPages.SMALLEST_WORTH_SHARING
                && connection.lane().sharesMemory()
            ? Gift.of(block)
            : null;
    if (gift != null) {
      return driver.start(() -> sender.tagged(connection, tag, data, 0, data.byteSize(), gift));
    }
    try {
      return send(tag, data, false);
    } finally {
      handle.closeHandle();
    }
  }

  public CompletableFuture<@Nullable Void> send(long tag, List<MemorySegment> data) {
    checkTag(tag);
    return copying(
        () -> {
          Scattered memory = Scattered.forSending(payloads, data);
          return driver.start(
              () -> sender.tagged(connection, tag, MemorySegment.NULL, 0, memory.size(), memory));
        });
  }

  public CompletableFuture<@Nullable Void> sendMessage(
      int id, MemorySegment header, MemorySegment body, Delivery delivery) {
    if (delivery == Delivery.CONFIRMED) {
      return request(ReceiveFuture.bare(worker.receives), id, true, header, body, null);
    }
    checkMessage(id, header);
    long size = body.byteSize();
    MemoryOwner memory;
    try {
      memory = payloads.forSending(body, 0, size);
    } catch (PoolFullException e) {
      return refused(e);
    }
    driver.lock();
    try {
      return driver.futureOf(
          sender.message(connection, id, delivery, header, body, 0, size, memory));
    } finally {
      driver.unlock();
    }
  }

  public CompletableFuture<@Nullable Void> sendMessage(
      int id, MemorySegment header, List<MemorySegment> body) {
    checkMessage(id, header);
    return copying(
        () -> {
          Scattered memory = Scattered.forSending(payloads, body);
          return driver.start(
              () ->
                  sender.message(
                      connection,
                      id,
                      Delivery.AUTOMATIC,
                      header,
                      MemorySegment.NULL,
                      0,
                      memory.size(),
                      memory));
        });
  }

  public CompletableFuture<@Nullable Void> sendFrames(long tag, List<MemorySegment> frames) {
    checkTag(tag);
    FrameLists lists = worker.parts.frames();
    long frameTag = lists.nextFrameTag();
    return copying(
        () -> {
          List<Part> parts = lists.partsOf(frameTag, List.copyOf(frames));
          return driver.start(() -> lists.send(connection, tag, frameTag, parts));
        });
  }

  public <T> CompletableFuture<T> requestPooled(
      int id, MemorySegment header, MemorySegment body, Results.Pooled<T> result) {
    return request(
        new ReceiveFuture.Pooled<>(worker.receives, result), id, false, header, body, null);
  }

  public <T> CompletableFuture<T> request(
      int id,
      MemorySegment header,
      MemorySegment body,
      MemorySegment into,
      Results.Described<T> result) {
    Objects.requireNonNull(into, "into");
    return request(
        new ReceiveFuture.Described<>(worker.receives, result), id, false, header, body, into);
  }

  public CompletableFuture<MemorySegment> request(
      int id, MemorySegment header, MemorySegment body, SegmentAllocator allocator) {
    return request(new AllocatingFuture(worker.receives, allocator), id, false, header, body, null);
  }

  public CompletableFuture<@Nullable Void> flush() {
    connection.requireNotReleased();
    return driver.start(() -> sender.flush(connection));
  }

  public CompletableFuture<@Nullable Void> whenWritable() {
    connection.requireNotReleased();
    return driver.locked(this::awaitRoom).future();
  }

  public List<Transport> transports() {
    return driver.locked(connection::transports);
  }

  public Optional<DeviceRoute> deviceRoute() {
    return driver.locked(connection.lane()::deviceRoute);
  }

  public boolean isOpen() {
    return driver.locked(connection::takesSends);
  }

  public Optional<InetSocketAddress> localAddress() {
    return driver.locked(() -> Optional.ofNullable(connection.lane().localAddress()));
  }

  public Optional<InetSocketAddress> remoteAddress() {
    return Optional.ofNullable(connection.lane().remoteAddress());
  }

  public Traffic traffic() {
    return driver.locked(connection.traffic()::snapshot);
  }

  public CompletableFuture<@Nullable Void> closed() {
    return closed.future();
  }

  public CompletableFuture<@Nullable Void> closeAsync() {
    driver.runLocked(connection::close);
    return closed();
  }

  public void abort() {
    driver.runLocked(connection::abort);
  }

  @Override
  public void opened() {
    front = Objects.requireNonNull(opening).opened(this);
    opening = null;
  }

  @Override
  public void queueShrank() {
    worker.handlers().resume(calls);
    if (!connection.flow().isQueueFull()) {
      settleRoom();
    }
  }

  @Override
  public void requestCancelled(long correlation) {
    calls.cancel(correlation);
  }

  @Override
  public void leaving() {
    if (worker.handlers().isDraining() && calls.areAllAnswered()) {
      worker.transfers.requests().refuseTheRest(connection);
    }
  }

  @Override
  public void ended() {
    calls.connectionEnded();
    settleRoom();
    UcxException failure = connection.failure();
    closed.settle(failure);
    if (opening != null && failure != null) {
      opening.failed(failure);
    }
    if (failure instanceof CloseTimeoutException) {
      Log.warn("Cut a connection: " + failure.getMessage());
    }
    worker.connectionEnded();
  }

  @Override
  public String toString() {
    return connection.toString();
  }

  /** Runs a send whose bytes may have to be copied. */
  static CompletableFuture<@Nullable Void> copying(
      Supplier<CompletableFuture<@Nullable Void>> send) {
    try {
      return send.get();
    } catch (PoolFullException e) {
      return refused(e);
    }
  }

  static <T extends @Nullable Object> CompletableFuture<T> refused(PoolFullException full) {
    return CompletableFuture.failedFuture(full.ofSend());
  }

  boolean welcomesRequests() {
    return driver.locked(connection::welcomesRequests);
  }

  /** Gives it to another who waits for it, before it has opened. */
  void passTo(Opening other) {
    opening = other;
  }

  /** Null once it has opened. */
  @Nullable Opening opening() {
    return opening;
  }

  private <T extends @Nullable Object> CompletableFuture<T> request(
      ReceiveFuture<T> future,
      int id,
      boolean confirmed,
      MemorySegment header,
      MemorySegment body,
      @Nullable MemorySegment into) {
    connection.requireNotReleased();
    dialect.requireControl(confirmed ? "Delivery.CONFIRMED" : "request");
    worker.transfers.limits().checkMessage(id, header);
    try {
      return worker.receives.request(future, connection, id, confirmed, header, body, into);
    } catch (PoolFullException e) {
      return refused(e);
    }
  }

  private CloseFutures awaitRoom() {
    CloseFutures futures = awaitingRoom == null ? new CloseFutures(driver) : awaitingRoom;
    awaitingRoom = futures;
    if (!connection.flow().isQueueFull() || connection.hasEnded()) {
      settleRoom();
    }
    return futures;
  }

  private void settleRoom() {
    if (awaitingRoom != null) {
      awaitingRoom.settle(connection.takesSends() ? null : connection.cutShort("waiting for room"));
      awaitingRoom = null;
    }
  }

  private void checkMessage(int id, MemorySegment header) {
    connection.requireNotReleased();
    worker.transfers.limits().checkMessage(id, header);
  }
}
