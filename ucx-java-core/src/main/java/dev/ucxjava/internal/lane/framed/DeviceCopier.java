package dev.ucxjava.internal.lane.framed;

import dev.ucxjava.internal.lane.Transfer;
import dev.ucxjava.internal.memory.Accelerator.HostBuffer;
import dev.ucxjava.internal.memory.DeviceCopy;
import dev.ucxjava.internal.memory.RangeCopy;
import org.jspecify.annotations.Nullable;

/** What a lane needs in order to move device memory through the host. */
public interface DeviceCopier {
  /** Why device memory goes through the host on a connection that has no better way. */
  String NO_LANE =
      "the connection has no cuda_ipc lane: the peer is this process, is on another host or"
          + " has no CUDA, or one side's TLS option leaves cuda_ipc out";

  /** Whether the processor must not touch that transfer's memory. */
  boolean isOnDevice(Transfer transfer);

  /** Whether {@link #copy} can work at all. */
  boolean isProvided();

  boolean copy(long from, long to, long size);

  /** The most bytes that one {@link #startStaging} should copy. */
  long pieceSize();

  /** Pinned memory, or null if there is none to spare. */
  @Nullable HostBuffer takeHostBuffer(long size);

  /** As {@link Accelerator#deviceOf}. */
  int deviceOf(long address);

  /** As {@link Accelerator#startStaging}. */
  DeviceCopy startStaging(RangeCopy copy, int device);
}
