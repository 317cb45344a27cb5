package dev.ucxjava.internal.lane.framed;

import dev.ucxjava.Delivery;
import dev.ucxjava.DeviceRoute;
import dev.ucxjava.Transport;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.lane.Gathering;
import dev.ucxjava.internal.lane.Instalments;
import dev.ucxjava.internal.lane.Lane;
import dev.ucxjava.internal.lane.LaneStatus;
import dev.ucxjava.internal.lane.Mapping;
import dev.ucxjava.internal.lane.RemoteMemory;
import dev.ucxjava.internal.lane.Transfer;
import dev.ucxjava.internal.os.NativeMemory;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The managed wire's lane: messages, and the gets and puts that nothing else can do, as frames on a
 * {@link Pipe}. A subclass finds the pipe, and says so with {@link #open}.
 */
public abstract class FramedLane implements Lane, Pipe.Ends {
  /** Each list of ranges may hold a window of pinned memory. */
  private static final int LISTS_IN_FLIGHT = 16;

  final AskedBodies asked = new AskedBodies();

  private final Framing framing;
  private final FrameDispatcher dispatcher;
  private final FrameReader reader;

  private final ArrayDeque<Transfer> flushes = new ArrayDeque<>();
  private @Nullable User user;
  private @Nullable Instalments lists;
  private @Nullable Pipe pipe;
  private @Nullable FrameWriter writer;
  private @Nullable MessageWriter messages;
  private @Nullable Transfer readyWait;

  private int prefetches;
  private boolean cut;

  protected FramedLane(Framing framing) {
    this.framing = framing;

    this.dispatcher = new FrameDispatcher(framing, this);
    this.reader = new FrameReader(framing, dispatcher);
  }

  /** Makes the lane ready. The pipe may have passed bytes on before. */
  protected final void open(Pipe chosen) {
    pipe = chosen;
    writer = new FrameWriter(framing, chosen, this);
    messages = new MessageWriter(framing, chosen, writer, this);
    reader.start();
    if (readyWait != null) {
      framing.complete(readyWait, LaneStatus.OK);
      readyWait = null;
    }
  }

  public final boolean isOpen() {
    return pipe != null;
  }

  /** Sends a sign of life beside the pipe, or returns false if it has to go within that. */
  protected boolean sendHeartbeatAside() {
    return false;
  }

  protected long heartbeatsHeardAside() {
    return 0;
  }

  /** Lets go of whatever the subclass holds beside the pipe. Called once, as the lane is cut. */
  protected abstract void closed();

  @Override
  public void reportTo(User user) {
    this.user = user;
  }

  @Override
  public final int awaitReady(Transfer wait) {
    if (isOpen()) {
      return LaneStatus.OK;
    }
    readyWait = wait;
    return framing.pending();
  }

  @Override
  public final boolean trySendTagged(long tag, long address, long size) {
    return writer().isIdle() && pipe().tryWriteTagged(tag, address, size);
  }

  @Override
  public final @Nullable Gathering gathering() {
    return writer().isGathering() ? writer : null;
  }

  @Override
  public final boolean trySendMessage(long header, long headerSize, long size) {
    return writer()
        .tryWrite(FrameType.MESSAGE.word(headerSize, size), 0, header, headerSize + size);
  }

  @Override
  public final boolean prefersOffer(Transfer send) {
    return messages().prefersOffer(send);
  }

  @Override
  public final int sendTagged(Transfer send, long tag, boolean synchronous) {
    return messages().send(send, tag, 0, 0, synchronous ? Delivery.RENDEZVOUS : Delivery.AUTOMATIC);
  }

  @Override
  public final int sendMessage(
      Transfer send, int id, long header, long headerSize, Delivery delivery) {
    return messages().send(send, 0, header, headerSize, delivery);
  }

  @Override
  public final int sendDeferred(Transfer send, long tag, long header, long headerSize) {
    return messages().defer(send, tag, header, headerSize);
  }

  @Override
  public final int flush(Transfer flush) {
    return writer().mark(flush);
  }

  @Override
  public final void receivePosted(boolean matched) {
    reader.receivePosted(matched);
  }

  @Override
  public final boolean sharesMemory() {
    return pipe != null && pipe.neighbour() != null;
  }

  @Override
  public final boolean isBackedUp() {
    FrameWriter known = writer;
    return known != null && !known.isIdle();
  }

  @Override
  public final boolean isPrefetching() {
    return prefetches > 0;
  }

  @Override
  public final void heartbeat() {
    if (!sendHeartbeatAside() && writer().isIdle()) {
      say(FrameType.HEARTBEAT, 0);
    }
  }

  @Override
  public final long signsOfLife() {
    return reader.bytesRead() + heartbeatsHeardAside();
  }

  @Override
  public final byte[] keyTo(Mapping mapping) {
    return pipe().keyTo(mapping);
  }

  @Override
  public final RemoteMemory reach(byte[] key, long address, long size, long lease) {
    if (lists == null) {
      lists = new Instalments(LISTS_IN_FLIGHT);
    }
    RemoteMemory frames = new FramedMemory(framing, this, lists, lease);
    if (key.length == 0) {
      return frames;
    }
    Pipe.PeerDevice device = pipe().reachDevice(key, address, size);
    if (device != null) {
      DeviceMemory mapped = new DeviceMemory(framing, device);
      return new Shortcut(mapped, mapped::serves, frames);
    }
    RemoteMemory direct = pipe().reach(key, address, size);
    return direct == null
        ? frames
        : new Shortcut(direct, local -> !framing.devices.isOnDevice(local), frames);
  }

  @Override
  public final boolean letsWritesOutlive() {
    return pipe != null && pipe.letsWritesOutlive();
  }

  @Override
  public final boolean hasRunDry() {
    return pipe == null || reader.hasStopped() || (!reader.isBehind() && pipe.hasRunDry());
  }

  @Override
  public final boolean cut() {
    if (cut) {
      return true;
    }
    cut = true;
    int cancelled = UcxStatus.CANCELED.code();
    if (pipe != null) {
      pipe.close();
      writer().close(cancelled);
    }
    closed();
    loseBodies(reader.close());
    if (messages != null) {
      messages.failOffers(cancelled);
    }
    flushes.forEach(flush -> framing.complete(flush, cancelled));
    flushes.clear();
    if (readyWait != null) {
      framing.complete(readyWait, cancelled);
      readyWait = null;
    }
    return true;
  }

  @Override
  public final List<Transport> transports() {
    return pipe == null || cut ? List.of() : pipe.transports();
  }

  @Override
  public final Optional<DeviceRoute> deviceRoute() {
    return messages == null ? Optional.empty() : messages.deviceRoute();
  }

  @Override
  public final void received(long address, long size) {
    reader.received(address, size);
  }

  @Override
  public final void receivedTagged(long address, long size) {
    if (!reader.deliverAtOnce(NativeMemory.getLong(address), address + Long.BYTES, size)) {
      long word = framing.frameRoom();
      NativeMemory.putLong(word, FrameType.TAG.word(0, size));
      NativeMemory.copy(address, word + Long.BYTES, Long.BYTES + size);
      reader.received(word, FrameType.HEAD_SIZE + size);
    }
  }

  @Override
  public final boolean isBehind() {
    return reader.isBehind();
  }

  @Override
  public final long destinationSize() {
    Cursor cursor = reader.destination();
    return cursor == null ? 0 : Math.min(cursor.length(), reader.bodyLeft());
  }

  @Override
  public final long destination() {
    return Objects.requireNonNull(reader.destination()).address();
  }

  @Override
  public final void filled(long size) {
    reader.filled(size);
  }

  @Override
  public final void written(long size) {
    if (writer != null) {
      writer.resume(size);
    }
  }

  @Override
  public final void broke(int status, @Nullable String reason) {
    if (user != null && !cut) {
      user.lose(status, reason);
    }
  }

  @Override
  public final String toString() {
    return String.valueOf(user);
  }

  final boolean isAlive() {
    return !cut;
  }

  final User user() {
    return Objects.requireNonNull(user);
  }

  final Pipe pipe() {
    return Objects.requireNonNull(pipe);
  }

  /** Reads no further, as nothing after a bad frame can be trusted to be one. */
  final void violated(String what) {
    giveUp(UcxStatus.UNSUPPORTED, "it does not speak this library's protocol: " + what);
  }

  final void giveUp(UcxStatus status, @Nullable String reason) {
    broke(status.code(), reason);
    loseBodies(reader.stop());
  }

  final void countPrefetch(int count) {
    prefetches += count;
  }

  final void fetch(long offer, Body body) {
    asked.add(body);
    say(FrameType.FETCH, offer);
  }

  final int flushRegions(Transfer flush) {
    flushes.add(flush);
    say(FrameType.FLUSH, 0);
    return framing.pending();
  }

  final FrameWriter writer() {
    return Objects.requireNonNull(writer);
  }

  final MessageWriter messages() {
    return Objects.requireNonNull(messages);
  }

  final void decline(long offer) {
    if (isAlive()) {
      say(FrameType.DECLINE, offer);
    }
  }

  /** Returns false if no flush waits for it. */
  final boolean flushedArrived() {
    Transfer flush = flushes.poll();
    if (flush != null) {
      framing.complete(flush, LaneStatus.OK);
    }
    return flush != null;
  }

  final void say(FrameType type, long label) {
    writer().say(type.word(0, 0), label, 0, 0);
  }

  /** The reader has stopped, in the middle of that body if any, and will fill none. */
  private void loseBodies(@Nullable Body unfinished) {
    if (unfinished != null && !asked.contains(unfinished)) {
      unfinished.lose(UcxStatus.CANCELED.code());
    }
    asked.loseAll(UcxStatus.CANCELED.code());
  }
}
