package dev.ucxjava.internal.lane.ucx;

import dev.ucxjava.internal.lane.Transfer;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.os.NativeMemory;
import dev.ucxjava.internal.ucx.BufferType;
import dev.ucxjava.internal.ucx.abi.Status;
import org.jspecify.annotations.Nullable;

/** One call to UCX: what it is given in place of a transfer, and what is left to do afterwards. */
final class UcxRequest {
  /** UCX knows a request by this number, never by an object. */
  final int slot;

  long buffer;
  long count;
  BufferType type = BufferType.HOST;

  /** Set only while it is pending, as is the handle. */
  @Nullable Transfer transfer;

  long handle;
  int status;

  /** Whether it is a get into a stand-in, whose bytes have yet to be copied. */
  boolean copiesBack;

  /** Set for a transfer of device memory that goes through the host. */
  PinnedStaging.@Nullable Stage stage;

  /** Set where UCX could fail to register the transfer's own memory. */
  private @Nullable RdmaBuffer registered;

  /** Set for a send whose route is to be noted. */
  @Nullable DeviceRoutes routes;

  UcxRequest(int slot) {
    this.slot = slot;
  }

  /** Points it at the transfer's own memory, of which so many bytes are meant. */
  void aimAt(Transfer transfer, long size) {
    MemoryOwner memory = transfer.memory();
    BufferType wanted = memory == null ? BufferType.HOST : memory.kind().bufferType();
    buffer = transfer.address();
    count = memory == null ? size : memory.count(size);
    // Skipping an unchanged reference skips the collector's barrier.
    if (!wanted.equals(type)) {
      type = wanted;
    }
  }

  void goThrough(PinnedStaging.Stage pinned) {
    stage = pinned;
    buffer = pinned.address();
    type = BufferType.HOST;
  }

  void use(@Nullable RdmaBuffer replacement) {
    if (replacement != null) {
      registered = replacement;
      buffer = replacement.address();
      count = replacement.count();
      type = replacement.type();
    }
  }

  /** Does what is left once UCX has let go, and returns the transfer's status. */
  int finish(Transfer ended, long endedHandle, int result) {
    if (registered != null) {
      if (copiesBack && result == Status.OK) {
        NativeMemory.copy(registered.address(), ended.address(), ended.size());
      }
      registered.release().run();
      registered = null;
      copiesBack = false;
    }
    if (routes != null) {
      if (result == Status.OK) {
        routes.sent(ended, endedHandle, stage != null);
      }
      routes = null;
    }
    PinnedStaging.Stage used = stage;
    if (used == null) {
      return result;
    }
    stage = null;
    return used.finish(ended, result);
  }
}
