package dev.ucxjava.internal.lane.framed;

import dev.ucxjava.Delivery;
import dev.ucxjava.DeviceRoute;
import dev.ucxjava.Transport;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.lane.Instalments;
import dev.ucxjava.internal.lane.Lane;
import dev.ucxjava.internal.lane.LaneStatus;
import dev.ucxjava.internal.lane.Mapping;
import dev.ucxjava.internal.lane.RemoteMemory;
import dev.ucxjava.internal.lane.Transfer;
import dev.ucxjava.internal.log.Log;
import dev.ucxjava.internal.memory.Gift;
import dev.ucxjava.internal.memory.Place;
import dev.ucxjava.internal.memory.SharedPages;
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
  /** Below this, no way from a device is slow enough to be worth a word. */
  private static final long SMALLEST_ROUTED = 256 << 10;

  /** With a longer header, a placed offer fits no slot of a shared-memory queue. */
  private static final int WORTH_TRYING = 48;

  /** Each list of ranges may hold a window of pinned memory. */
  private static final int LISTS_IN_FLIGHT = 16;

  private final Framing framing;
  private final FrameDispatcher dispatcher;
  private final FrameReader reader;

  private final Offers offers;

  /** The bodies that we have asked for, in the order in which their pieces come. */
  private final ArrayDeque<Body> asked = new ArrayDeque<>();

  private final ArrayDeque<Transfer> flushes = new ArrayDeque<>();
  private @Nullable User user;
  private @Nullable Instalments lists;
  private @Nullable Pipe pipe;
  private @Nullable FrameWriter writer;
  private @Nullable Transfer readyWait;
  private @Nullable DeviceRoute stagedRoute;

  private int prefetches;
  private boolean cut;

  protected FramedLane(Framing framing) {
    this.framing = framing;
    this.offers = new Offers(framing);
    this.dispatcher = new FrameDispatcher(framing, this);
    this.reader = new FrameReader(framing, dispatcher);
  }

  /** Makes the lane ready. The pipe may have passed bytes on before. */
  protected final void open(Pipe chosen) {
    pipe = chosen;
    writer = new FrameWriter(framing, chosen, this);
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
  public final boolean isGathering() {
    return writer().isGathering();
  }

  @Override
  public final @Nullable Transfer batch() {
    return writer().batch();
  }

  @Override
  public final int beginBatch(Transfer batch) {
    return writer().beginBatch(batch);
  }

  @Override
  public final void gatherTagged(long tag, long address, long size) {
    writer().gather(FrameType.TAG.word(0, size), tag, address, size);
  }

  @Override
  public final boolean trySendMessage(long header, long headerSize, long size) {
    return writer()
        .tryWrite(FrameType.MESSAGE.word(headerSize, size), 0, header, headerSize + size);
  }

  @Override
  public final boolean prefersOffer(Transfer send) {
    // Fetching a device's bytes to the host, before their receive is known, would waste the GPU.
    return (send.size() >= framing.smallestOffer && !(send.memory() instanceof Gift))
        || (framing.devices.isOnDevice(send) && pipe().prefersRendezvous(send.size(), true));
  }

  @Override
  public final int sendTagged(Transfer send, long tag, boolean synchronous) {
    return synchronous
        ? offer(send, FrameType.TAG_OFFER.word(0, send.size()), tag, 0)
        : sendWhole(send, FrameType.TAG.word(0, send.size()), tag, 0, true);
  }

  @Override
  public final int sendMessage(
      Transfer send, int id, long header, long headerSize, Delivery delivery) {
    return delivery == Delivery.RENDEZVOUS
        ? offer(send, FrameType.MESSAGE_OFFER.word(headerSize, send.size()), 0, header)
        : sendWhole(
            send,
            FrameType.MESSAGE.word(headerSize, send.size()),
            0,
            header,
            delivery != Delivery.EAGER);
  }

  @Override
  public final int sendDeferred(Transfer send, long tag, long header, long headerSize) {
    FrameType type = header == 0 ? FrameType.TAG_OFFER : FrameType.MESSAGE_OFFER;
    return offer(send, type.word(headerSize, send.size()) | FrameType.DEFERRED, tag, header);
  }

  private int check(Transfer send) {
    if (!framing.devices.isProvided() && framing.devices.isOnDevice(send)) {
      return UcxStatus.INVALID_ADDRESS.code();
    }
    return send.size() > FrameType.LARGEST_BODY ? UcxStatus.EXCEEDS_LIMIT.code() : LaneStatus.OK;
  }

  private int offer(Transfer send, long word, long label, long header) {
    int status = check(send);
    if (status != LaneStatus.OK) {
      return status;
    }
    if (!show(send, word, label, header)) {
      offers.add(send);
      writer().sayCopy(word, label, header);
    }
    return framing.pending();
  }

  /** Makes an offer that says where its body lies, if the peer can read it there. */
  private boolean show(Transfer send, long word, long label, long header) {
    int headerSize = FrameType.headerSize(word);
    long whole = framing.headerRoom();
    if (!sharesMemory() || !offers.isWorthShowing(send) || !offers.show(send, whole + headerSize)) {
      return false;
    }
    offers.add(send);
    NativeMemory.copy(header, whole, headerSize);
    long placed = FrameType.withPlace(word);
    if (headerSize > WORTH_TRYING
        || !writer().tryWrite(placed, label, whole, headerSize + (long) Place.SIZE)) {
      writer().sayCopy(placed, label, whole);
    }
    return true;
  }

  private int sendWhole(Transfer send, long word, long label, long header, boolean mayAnnounce) {
    int refusal = check(send);
    if (refusal != LaneStatus.OK) {
      return refusal;
    }
    FrameType offer = header == 0 ? FrameType.TAG_OFFER : FrameType.MESSAGE_OFFER;
    if (mayAnnounce
        && send.size() >= SharedPages.SMALLEST_WORTH_SHARING
        && show(
            send,
            offer.word(FrameType.headerSize(word), send.size()) | FrameType.IN_WINDOW,
            label,
            header)) {
      return framing.pending();
    }
    boolean byRendezvous =
        mayAnnounce && pipe().prefersRendezvous(send.size(), framing.devices.isOnDevice(send));
    int status = byRendezvous ? startRendezvous(send) : UcxStatus.UNSUPPORTED.code();
    if (status >= LaneStatus.OK) {
      writer().sayCopy(word | FrameType.BY_RENDEZVOUS, label, header);
      return status;
    }
    noteIfStaged(send);
    return writer().send(word, label, header, 0, send);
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
    Body unfinished = reader.close();
    if (unfinished != null && !asked.contains(unfinished)) {
      unfinished.lose(cancelled);
    }
    asked.forEach(body -> body.lose(cancelled));
    asked.clear();
    offers.failAll(cancelled);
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
    return stagedRoute != null || pipe == null
        ? Optional.ofNullable(stagedRoute)
        : pipe.deviceRoute();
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
    Body unfinished = reader.stop();
    if (unfinished != null && unfinished.cursor() != null && !asked.contains(unfinished)) {
      unfinished.lose(UcxStatus.CANCELED.code());
    }
  }

  final void countPrefetch(int count) {
    prefetches += count;
  }

  final void fetch(long offer, Body body) {
    asked.add(body);
    say(FrameType.FETCH, offer);
  }

  /** The next pieces that nothing earlier has asked for are that body's. */
  final void expect(Body body) {
    asked.add(body);
  }

  final int flushRegions(Transfer flush) {
    flushes.add(flush);
    say(FrameType.FLUSH, 0);
    return framing.pending();
  }

  final FrameWriter writer() {
    return Objects.requireNonNull(writer);
  }

  final void decline(long offer) {
    if (isAlive()) {
      say(FrameType.DECLINE, offer);
    }
  }

  /** The peer has asked for an offer's body, or declined it. Returns false if there is none. */
  final boolean offerAnswered(long number, boolean wanted) {
    Transfer send = offers.answered(number, wanted);
    if (send != null && wanted) {
      answer(number, send);
    } else if (send != null) {
      framing.complete(send, LaneStatus.OK);
    }
    return send != null;
  }

  /** The body that a piece of that size is for, or null if none is owed so much. */
  final @Nullable Body pieceArrived(long size) {
    Body body = asked.peek();
    if (body == null || size == 0 || size > body.missing()) {
      return null;
    }
    return size == body.missing() ? asked.remove() : body;
  }

  /** The body that was asked for with that number, which no piece will follow for; or null. */
  final @Nullable Body takeAsked(long offer, long size) {
    Body body =
        asked.stream().filter(each -> each.awaitsAllOf(offer, size)).findFirst().orElse(null);
    asked.remove(body);
    return body;
  }

  final void getArrived(Transfer part) {
    framing.pending();
    writer().answer(part);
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

  private void answer(long offer, Transfer send) {
    long size = send.size();
    boolean byRendezvous = pipe().prefersRendezvous(size, framing.devices.isOnDevice(send));
    int status = byRendezvous ? startRendezvous(send) : UcxStatus.UNSUPPORTED.code();
    if (status >= LaneStatus.OK) {
      framing.passOn(send, status);
      writer().sayBrought(offer, size);
    } else {
      noteIfStaged(send);
      writer().answer(send);
    }
  }

  private int startRendezvous(Transfer send) {
    stagedRoute = null;
    return pipe().startRendezvous(send);
  }

  private void noteIfStaged(Transfer send) {
    long size = send.size();
    if (size < SMALLEST_ROUTED
        || !framing.devices.isOnDevice(send)
        || (stagedRoute != null && stagedRoute.size() == size)) {
      return;
    }
    boolean first = stagedRoute == null;
    stagedRoute =
        new DeviceRoute(
            size,
            "pieces through pinned memory, over " + transports(),
            Optional.of(DeviceCopier.NO_LANE));
    if (first) {
      Log.info(
          "To " + this + ", " + stagedRoute + ". This is logged once; see Endpoint.deviceRoute().");
    }
  }
}
