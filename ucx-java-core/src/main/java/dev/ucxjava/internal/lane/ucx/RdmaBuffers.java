package dev.ucxjava.internal.lane.ucx;

import dev.ucxjava.UcxException;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.log.Log;
import dev.ucxjava.internal.memory.Block;
import dev.ucxjava.internal.memory.MemoryKind;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.memory.Origin;
import dev.ucxjava.internal.memory.Payloads;
import dev.ucxjava.internal.os.HostAddresses;
import dev.ucxjava.internal.os.LockLimit;
import dev.ucxjava.internal.os.NativeMemory;
import dev.ucxjava.internal.ucx.BouncedBuffer;
import dev.ucxjava.internal.ucx.BufferType;
import dev.ucxjava.internal.ucx.RdmaTransports;
import dev.ucxjava.internal.ucx.UcpContext;
import dev.ucxjava.internal.ucx.UcpMemory;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Keeps UCX from meeting a registration that can fail, which it takes for the connection's end.
 * Doubtful host memory is registered beforehand or else copied. For operations that may go over
 * RDMA, on any thread.
 *
 * <p>Each method returns null if UCX may have the memory as it is. A null owner stands for memory
 * of the library's own.
 */
final class RdmaBuffers {
  /** Under this size a copy costs less than a registration, and is what UCX mostly does itself. */
  private static final long SMALL = 8 << 10;

  private static final LockLimit LIMIT = LockLimit.OF_PROCESS;

  /** The bytes registered for operations in flight. One for the process, as the limit is. */
  private static final AtomicLong REGISTERED = new AtomicLong();

  private final UcpContext context;
  private final RdmaTransports rdma;
  private final Payloads payloads;
  private final AtomicBoolean readOnlyLogged = new AtomicBoolean();
  private final AtomicBoolean refusalLogged = new AtomicBoolean();

  RdmaBuffers(UcpContext context, RdmaTransports rdma, Payloads payloads) {
    this.context = context;
    this.rdma = rdma;
    this.payloads = payloads;
  }

  /** For the body of any message that is sent. */
  @Nullable RdmaBuffer forSend(@Nullable MemoryOwner memory, long address, long size) {
    return forMessage(memory, address, size, false);
  }

  /** For a message of exactly that size that UCX is to deliver. */
  @Nullable RdmaBuffer forReceive(@Nullable MemoryOwner memory, long address, long size) {
    // When a peer fails, UCX revokes the key that it gave out only if the registration is its own.
    return forMessage(memory, address, size, rdma.anyConnectionless());
  }

  /**
   * For a put, which cannot use bounce buffers.
   *
   * @throws UcxException if not even a copy can be registered
   */
  @Nullable RdmaBuffer forPut(@Nullable MemoryOwner memory, long address, long size) {
    return forAccess(memory, address, size, true);
  }

  /**
   * As {@link #forPut}. If the result has another address, the caller copies the bytes from there
   * once the get has succeeded.
   */
  @Nullable RdmaBuffer forGet(@Nullable MemoryOwner memory, long address, long size) {
    return forAccess(memory, address, size, false);
  }

  private @Nullable RdmaBuffer forMessage(
      @Nullable MemoryOwner memory, long address, long size, boolean onlyTry) {
    if (!isDoubtful(memory, address, size)) {
      return null;
    }
    BufferType type = memory == null ? BufferType.HOST : memory.kind().bufferType();
    // One registration cannot cover a list of pieces.
    if (!type.equals(BufferType.IOV) && isWorthRegistering(originOf(memory), size)) {
      if (size > LIMIT.share() - REGISTERED.get()) {
        logRefusal(size, "messages in flight may take a quarter of the limit; " + LIMIT.describe());
      } else {
        try {
          return onlyTry ? tryOut(address, size, type) : register(address, size);
        } catch (UcxException e) {
          logRefusal(size, e.getMessage());
        }
      }
    }
    countCopy(size);
    long buffer = BouncedBuffer.of(address, size, type);
    return new RdmaBuffer(buffer, 1, BouncedBuffer.Datatype.TYPE, () -> NativeMemory.free(buffer));
  }

  private @Nullable RdmaBuffer forAccess(
      @Nullable MemoryOwner memory, long address, long size, boolean outward) {
    if (!isDoubtful(memory, address, size)) {
      return null;
    }
    if (originOf(memory) == Origin.OWN) {
      return register(address, size);
    }
    if (isWorthRegistering(originOf(memory), size)) {
      try {
        return register(address, size);
      } catch (UcxException e) {
        logRefusal(size, e.getMessage());
      }
    }
    RdmaBuffer copy = standIn(size);
    if (outward) {
      NativeMemory.copy(address, copy.address(), size);
    }
    countCopy(size);
    return copy;
  }

  private RdmaBuffer standIn(long size) {
    Block block;
    try {
      block = payloads.pool().take(size);
    } catch (OutOfMemoryError e) {
      throw new UcxException(e.getMessage() + " for a copy", UcxStatus.NO_MEMORY);
    }
    if (!LIMIT.isFinite()) {
      return new RdmaBuffer(block.address(), size, BufferType.HOST, block::release);
    }
    try {
      RdmaBuffer registered = register(block.address(), size);
      return new RdmaBuffer(
          block.address(),
          size,
          registered.type(),
          () -> {
            registered.release().run();
            block.release();
          });
    } catch (UcxException e) {
      block.release();
      throw e;
    }
  }

  private RdmaBuffer register(long address, long size) {
    UcpMemory registration = UcpMemory.map(context, address, size, false);
    REGISTERED.addAndGet(size);
    return new RdmaBuffer(
        address,
        size,
        registration.bufferType(),
        () -> {
          registration.unmap();
          REGISTERED.addAndGet(-size);
        });
  }

  /** Makes sure that UCX will be able to register the memory itself. */
  private RdmaBuffer tryOut(long address, long size, BufferType type) {
    UcpMemory.map(context, address, size, false).unmap();
    REGISTERED.addAndGet(size);
    return new RdmaBuffer(address, size, type, () -> REGISTERED.addAndGet(-size));
  }

  private boolean isDoubtful(@Nullable MemoryOwner memory, long address, long size) {
    if (size == 0 || (originOf(memory) == Origin.OWN && !LIMIT.isFinite())) {
      return false;
    }
    MemoryKind kind = memory == null ? MemoryKind.HOST : memory.kind();
    return kind == MemoryKind.UNKNOWN
        ? context.movesOnlyHostMemory() || HostAddresses.isReadable(address)
        : !kind.isOnDevice();
  }

  private boolean isWorthRegistering(Origin origin, long size) {
    if (size >= SMALL && origin == Origin.READ_ONLY && !readOnlyLogged.getAndSet(true)) {
      Log.info(
          "Copied "
              + size
              + " bytes of read-only memory, which UCX cannot register for RDMA. This is logged"
              + " once.");
    }
    return size >= SMALL && origin != Origin.READ_ONLY;
  }

  private void logRefusal(long size, @Nullable String cause) {
    if (!refusalLogged.getAndSet(true)) {
      Log.warn(
          "Copying "
              + size
              + " bytes that cannot be registered for RDMA, which is slower: "
              + cause
              + ". This is logged once.");
    }
  }

  private void countCopy(long size) {
    if (size >= SMALL) {
      payloads.countSilently(size);
    }
  }

  private static Origin originOf(@Nullable MemoryOwner memory) {
    return memory == null ? Origin.OWN : memory.origin();
  }
}
