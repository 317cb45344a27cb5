package dev.ucxjava.internal.lane.framed;

import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.collections.Spares;
import dev.ucxjava.internal.lane.Arrivals;
import dev.ucxjava.internal.lane.LaneStatus;
import dev.ucxjava.internal.lane.ManagedNetwork;
import dev.ucxjava.internal.lane.Transfer;
import dev.ucxjava.internal.memory.BufferPool;
import dev.ucxjava.internal.memory.DeviceCopy;
import dev.ucxjava.internal.memory.Place;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What the framed lanes of one network share, and the part of a network that they amount to. */
public final class Framing {
  final DeviceCopier devices;
  final BufferPool pool;
  final long smallestOffer;
  final Bodies bodies = new Bodies(this);
  final Spares<Outgoing> spareFrames = new Spares<>();

  private final Spares<Cursor> spareCursors = new Spares<>();

  /** The lanes that have bytes left to read. */
  private final ArrayDeque<FrameReader> behind = new ArrayDeque<>();

  /** The bodies that are being read from neighbours, a piece in each step. */
  private final ArrayDeque<Body> copying = new ArrayDeque<>();

  /** The shown bodies that need no receive. A step reads one, unless a receive has come first. */
  private final ArrayDeque<Body> unasked = new ArrayDeque<>();

  /** The gets and puts that devices are carrying out, oldest first. */
  private final ArrayDeque<OnDevice> onDevices = new ArrayDeque<>();

  private final MemorySegment headerRoom =
      Arena.ofAuto()
          .allocate(FrameType.HEAD_SIZE + FrameType.LONGEST_HEADER + Place.SIZE, Long.BYTES);

  private final MemorySegment frameRoom =
      Arena.ofAuto().allocate(FrameType.HEAD_SIZE + Pipe.LONGEST_TAGGED, Long.BYTES);

  /** The writers that gather short sends until the next step. */
  private final ArrayDeque<FrameWriter> gathering = new ArrayDeque<>();

  /** Whether any of the queues above may have work. It spares a quiet step looking at each. */
  private boolean due;

  /** Ends wait here for the step, so that none is reported from inside another's call. */
  private @Nullable Transfer[] ended = new Transfer[64];

  private int[] statuses = new int[64];
  private int endedCount;
  private int started;
  private int inFlight;
  private boolean readsAll;

  /** Now and then all is read, so that a slow taker holds nothing else up for long. */
  private boolean ticked;

  private ManagedNetwork.@Nullable Sink sink;

  private record OnDevice(Transfer transfer, DeviceCopy copy) {}

  /** From {@code rendezvousThreshold}, if that is under 1 MiB, a body waits to be asked for. */
  public Framing(DeviceCopier devices, BufferPool pool, long rendezvousThreshold) {
    this.smallestOffer = Math.clamp(rendezvousThreshold, 1, 1 << 20);
    this.devices = devices;
    this.pool = pool;
  }

  public void deliverTo(ManagedNetwork.Sink sink) {
    this.sink = sink;
  }

  public Arrivals arrivals() {
    return bodies;
  }

  public long maxHeaderSize() {
    return FrameType.LONGEST_HEADER;
  }

  /** Starts a step: each lane that is behind reads its share. Returns whether there was any. */
  public boolean catchUp(boolean all) {
    readsAll = all || ticked;
    ticked = false;
    boolean copied = !onDevices.isEmpty() && pollDevices();
    if (!due) {
      return copied;
    }
    try {
      for (int left = gathering.size(); left > 0; left--) {
        gathering.remove().flushGathered();
      }
      for (int left = behind.size(); left > 0; left--) {
        behind.remove().catchUp();
      }
      readFromNeighbours();
    } finally {
      due = !(gathering.isEmpty() && behind.isEmpty() && copying.isEmpty() && unasked.isEmpty());
    }
    return true;
  }

  /** Waits for what devices are carrying out, which cannot be taken back. */
  public void awaitDevices() {
    while (!onDevices.isEmpty()) {
      finishOldestOnDevice();
    }
  }

  public boolean completeTransfers() {
    int count = 0;
    // One that completes may end others, which join the list.
    for (; count < endedCount; count++) {
      Transfer transfer = ended[count];
      if (transfer != null) {
        ended[count] = null;
        inFlight--;
        transfer.completed(statuses[count]);
      }
    }
    endedCount = 0;
    return count > 0;
  }

  public void tick() {
    ticked = true;
    if (unasked.isEmpty()) {
      bodies.shrink();
    }
  }

  public boolean awaitsProgress() {
    return endedCount > 0 || due || !onDevices.isEmpty();
  }

  public int transfersInFlight() {
    return inFlight;
  }

  public int transfersStarted() {
    return started;
  }

  ManagedNetwork.Sink sink() {
    return Objects.requireNonNull(sink);
  }

  boolean readsAll() {
    return readsAll;
  }

  /** Room for a header and a place, behind room for a frame's head. */
  long headerRoom() {
    return headerRoom.address() + FrameType.HEAD_SIZE;
  }

  /** Room for a short frame that is being read. */
  long frameRoom() {
    return frameRoom.address();
  }

  void flushLater(FrameWriter writer) {
    gathering.add(writer);
    due = true;
  }

  void copyLater(Body body) {
    copying.add(body);
    due = true;
  }

  void fetchLater(Body body) {
    unasked.add(body);
    due = true;
  }

  /** Has a step end the transfer once the copy has ended, and gives the status that says so. */
  int endWith(Transfer transfer, DeviceCopy copy) {
    onDevices.add(new OnDevice(transfer, copy));
    return pending();
  }

  void fellBehind(FrameReader reader) {
    behind.add(reader);
    due = true;
  }

  /** Counts a transfer that {@link #complete} will end, and gives the status that says so. */
  int pending() {
    started++;
    inFlight++;
    return LaneStatus.PENDING;
  }

  /** Takes the pipe's answer for a pending transfer, which the pipe ends if that is pending too. */
  void passOn(Transfer transfer, int status) {
    if (LaneStatus.isPending(status)) {
      inFlight--;
    } else {
      complete(transfer, status);
    }
  }

  void complete(Transfer transfer, int status) {
    if (endedCount == ended.length) {
      ended = Arrays.copyOf(ended, 2 * endedCount);
      statuses = Arrays.copyOf(statuses, 2 * endedCount);
    }
    ended[endedCount] = transfer;
    statuses[endedCount++] = status;
  }

  /** A cursor at the start of the transfer, or null if its memory cannot be reached. */
  @Nullable Cursor open(Transfer transfer, boolean forWriting) {
    Cursor cursor = spareCursors.take();
    if (cursor == null) {
      cursor = new Cursor(devices, pool);
    }
    if (cursor.open(transfer, forWriting)) {
      return cursor;
    }
    close(cursor);
    return null;
  }

  void close(@Nullable Cursor cursor) {
    if (cursor != null) {
      cursor.close();
      spareCursors.keep(cursor);
    }
  }

  private boolean pollDevices() {
    int before = onDevices.size();
    while (!onDevices.isEmpty() && onDevices.element().copy().isOver()) {
      finishOldestOnDevice();
    }
    return onDevices.size() < before;
  }

  private void finishOldestOnDevice() {
    OnDevice oldest = onDevices.remove();
    complete(
        oldest.transfer(),
        oldest.copy().finish() ? LaneStatus.OK : UcxStatus.INVALID_ADDRESS.code());
  }

  private void readFromNeighbours() {
    if (!copying.isEmpty()) {
      copying.remove().copyPiece();
      return;
    }
    boolean fetched = false;
    while (!unasked.isEmpty() && (!fetched || readsAll)) {
      fetched = unasked.remove().fetchIfStillUnasked();
    }
  }
}
