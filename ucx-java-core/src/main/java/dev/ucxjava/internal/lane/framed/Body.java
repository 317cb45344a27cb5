package dev.ucxjava.internal.lane.framed;

import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.lane.LaneStatus;
import dev.ucxjava.internal.lane.Transfer;
import dev.ucxjava.internal.memory.Block;
import dev.ucxjava.internal.memory.MemoryKind;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.memory.NeighbourMemory;
import dev.ucxjava.internal.memory.Place;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The bytes of one message on their way in, from its frame until they have been fetched or dropped
 * and have all come. Whatever comes before a fetch is kept, and whatever comes after it goes
 * straight to its place. One object serves many in turn.
 */
@SuppressWarnings("ReferenceEquality")
final class Body {
  /** How much of a neighbour's body is read in one step. */
  private static final long PIECE = 1 << 20;

  /** Where the bytes are that have not come. */
  private enum Source {
    /** All are at {@link #address}, for as long as the frame is being announced. */
    HERE,
    STREAM,
    /** With the sender, until they are asked for. */
    OFFER,
    /** The pipe brings them when it is asked to. */
    RENDEZVOUS,
    /** The pipe is bringing them to our own memory. */
    PREFETCH,
    /** They never will come. */
    LOST;

    private static final Source[] ALL = values();
  }

  final int handle;

  private final Framing framing;
  private final Bodies table;
  private final KeptBytes kept = new KeptBytes();
  private @Nullable FramedLane lane;

  /** A number, which G1 does not fence. */
  private int source;

  private long size;
  private long arrived;
  private long address;
  private long offer;
  private Pipe.@Nullable Rendezvous rendezvous;

  /** Whether the handle is still somebody's to fetch or drop. */
  private boolean unclaimed;

  private boolean placed;
  private boolean needsNoReceive;
  private @Nullable Place place;

  private @Nullable Transfer target;
  private @Nullable Cursor cursor;

  Body(Framing framing, Bodies table, int handle) {
    this.framing = framing;
    this.table = table;
    this.handle = handle;
  }

  Body here(FramedLane from, long length, long at) {
    address = at;
    return begin(from, length, Source.HERE);
  }

  Body streaming(FramedLane from, long length) {
    return begin(from, length, Source.STREAM);
  }

  Body offered(FramedLane from, long length, long number) {
    begin(from, length, Source.OFFER).offer = number;
    return this;
  }

  Body by(FramedLane from, Pipe.Rendezvous announced) {
    rendezvous = announced;
    return begin(from, announced.size(), Source.RENDEZVOUS);
  }

  /** Notes where an offered body lies in a neighbour's memory. */
  void placeAt(long description, boolean inWindow) {
    if (place == null) {
      place = new Place();
    }
    place.readFrom(description);
    placed = true;
    needsNoReceive = inWindow;
  }

  boolean isUnclaimed() {
    return unclaimed;
  }

  boolean awaitsAllOf(long number, long length) {
    return offer == number && number != 0 && size == length && arrived == 0;
  }

  long missing() {
    return size - arrived;
  }

  /** Where the next bytes of the stream go, or null if they are kept or dropped. */
  @Nullable Cursor cursor() {
    return cursor;
  }

  /** Copies a body that was here for its announcement alone, and that nobody has taken. */
  void keep() {
    comeFrom(Source.STREAM);
    put(address, size);
  }

  /** Starts the rendezvous of a body that nobody has taken. */
  void prefetch() {
    Block memory = takeBlock();
    if (memory != null) {
      comeFrom(Source.PREFETCH);
      new Prefetch(lane(), this, memory).start(takeRendezvous());
    }
  }

  void prefetched() {
    comeFrom(Source.STREAM);
    arrived = size;
    if (target != null) {
      endTarget(table.copy(keptAddress(), target));
    }
    recycleIfDone();
  }

  /** The pipe brings a body that was asked for, in place of the stream. */
  void comeBy(Pipe.Rendezvous announced) {
    Transfer receive = target;
    if (receive == null) {
      rendezvous = announced;
      comeFrom(Source.RENDEZVOUS);
      if (unclaimed) {
        prefetch();
      } else {
        abandon();
      }
      return;
    }
    framing.close(cursor);
    cursor = null;
    target = null;
    recycle();
    framing.passOn(receive, announced.fetch(receive));
  }

  /** Takes the next bytes of the stream. */
  void put(long from, long count) {
    if (cursor != null) {
      finishIf(cursor.put(from, count), count);
      return;
    }
    if (unclaimed && arrived == 0 && size > KeptBytes.SHORT) {
      var _ = takeBlock();
    }
    if (unclaimed) {
      kept.store(size, arrived, from, count);
    }
    arrived += count;
    recycleIfDone();
  }

  /** So many bytes have been put at the {@link #cursor()}. */
  void filled(long count) {
    finishIf(Objects.requireNonNull(cursor).advance(count), count);
  }

  /** Returns a {@link LaneStatus}. */
  int fetch(Transfer receive) {
    unclaimed = false;
    Source from = source();
    if (from == Source.HERE) {
      int status = table.copy(address, receive);
      recycle();
      return status;
    }
    if (isLost()) {
      abandon();
      return UcxStatus.CONNECTION_RESET.code();
    }
    if (from == Source.RENDEZVOUS) {
      Pipe.Rendezvous announced = takeRendezvous();
      recycle();
      return announced.fetch(receive);
    }
    if (from == Source.PREFETCH) {
      target = receive;
      return framing.pending();
    }
    if (from == Source.OFFER) {
      return fetchOffer(receive);
    }
    return redirect(receive);
  }

  /** Has the rest of the stream go to a transfer that is pending already. */
  void directTo(Transfer receive, Cursor opened) {
    unclaimed = false;
    target = receive;
    cursor = opened;
  }

  /** Asks for an offered body that nobody has taken. */
  void fetchAhead() {
    if (source() != Source.OFFER || keepGift()) {
      return;
    }
    comeFrom(Source.STREAM);
    if (size == 0) {
      lane().decline(offer);
    } else {
      ask();
    }
  }

  /** Returns whether it has fetched. This object may serve another message by now. */
  boolean fetchIfStillUnasked() {
    boolean due = unclaimed && needsNoReceive && source() == Source.OFFER && lane().isAlive();
    if (due) {
      fetchAhead();
    }
    return due;
  }

  /** Reads the next part of a placed body, to its receive or to be kept. */
  void copyPiece() {
    FramedLane from = lane();
    if (!from.isAlive()) {
      lose(UcxStatus.CANCELED.code());
      return;
    }
    Cursor into = cursor;
    Block block = into == null && unclaimed && kept.block() == null ? takeBlock() : kept.block();
    long to = into != null ? into.address() : block != null ? block.address() + arrived : 0;
    long count =
        to == 0
            ? missing()
            : Math.min(into != null ? into.length() : PIECE, Math.min(missing(), PIECE));
    if (to != 0 && !neighbour().read(Objects.requireNonNull(place), arrived, to, count)) {
      readFailed();
      return;
    }
    if (count == missing()) {
      from.decline(offer);
    } else {
      framing.copyLater(this);
    }
    if (into != null) {
      filled(count);
    } else {
      arrived += count;
      recycleIfDone();
    }
  }

  @Nullable Block wholeBlock() {
    var _ = keepGift();
    return isWhole() ? kept.block() : null;
  }

  boolean isLost() {
    return source() == Source.LOST || (!lane().isAlive() && !isWhole());
  }

  void drop() {
    unclaimed = false;
    if (source() == Source.OFFER) {
      lane().decline(offer);
    }
    abandon();
  }

  /** The lane has ended before all bytes had come. */
  void lose(int status) {
    comeFrom(Source.LOST);
    endTarget(status);
    kept.release();
    recycleIfDone();
  }

  boolean hasTarget() {
    return target != null;
  }

  /** Ends the receive that waits for it, if one does. */
  void endTarget(int status) {
    framing.close(cursor);
    cursor = null;
    if (target != null) {
      framing.complete(target, status);
      target = null;
    }
  }

  private Body begin(FramedLane from, long length, Source first) {
    if (lane != from) {
      lane = from;
    }
    size = length;
    arrived = 0;
    offer = 0;
    placed = false;
    needsNoReceive = false;
    unclaimed = true;
    comeFrom(first);
    return this;
  }

  private int fetchOffer(Transfer receive) {
    Cursor opened = framing.open(receive, true);
    if (opened == null || size == 0) {
      framing.close(opened);
      drop();
      return opened == null ? UcxStatus.INVALID_ADDRESS.code() : LaneStatus.OK;
    }
    comeFrom(Source.STREAM);
    directTo(receive, opened);
    ask();
    return framing.pending();
  }

  private void ask() {
    if (placed) {
      copyPiece();
    } else {
      lane().fetch(offer, this);
    }
  }

  /** At first the host may forbid the read. Later, only the sender's end can stand in its way. */
  private void readFailed() {
    if (arrived == 0) {
      kept.release();
      lane().fetch(offer, this);
      return;
    }
    lane().broke(UcxStatus.CONNECTION_RESET.code(), null);
    lose(UcxStatus.CONNECTION_RESET.code());
  }

  /** Makes a gift's memory this body's block, and returns whether it could. */
  private boolean keepGift() {
    if (!placed
        || place == null
        || !place.isGift()
        || source() != Source.OFFER
        || !lane().isAlive()) {
      return false;
    }
    Block block = neighbour().keep(place, size, framing.pool);
    if (block != null) {
      kept.use(block);
      comeFrom(Source.STREAM);
      arrived = size;
      lane().decline(offer);
    }
    return block != null;
  }

  private NeighbourMemory neighbour() {
    return Objects.requireNonNull(lane().pipe().neighbour());
  }

  /** Copies what has come, and has the rest follow. */
  private int redirect(Transfer receive) {
    MemoryOwner memory = receive.memory();
    if (size > 0 && isWhole() && memory != null && memory.kind() == MemoryKind.HOST) {
      kept.copyTo(receive.address(), size);
      recycle();
      return LaneStatus.OK;
    }
    Cursor opened = framing.open(receive, true);
    boolean copied = opened != null && (arrived == 0 || opened.put(keptAddress(), arrived));
    kept.release();
    if (opened != null && copied && arrived < size) {
      directTo(receive, opened);
      return framing.pending();
    }
    framing.close(opened);
    recycleIfDone();
    return copied ? LaneStatus.OK : UcxStatus.INVALID_ADDRESS.code();
  }

  /** Lets go of all but the bytes that the stream or the pipe will still bring. */
  private void abandon() {
    kept.release();
    if (rendezvous != null) {
      takeRendezvous().drop();
    }
    if (source() != Source.STREAM && source() != Source.PREFETCH) {
      comeFrom(Source.LOST);
    }
    recycleIfDone();
  }

  private long keptAddress() {
    return kept.address(arrived, table.shortRoom());
  }

  private @Nullable Block takeBlock() {
    try {
      kept.use(framing.pool.takeToKeep(size));
      return kept.block();
    } catch (OutOfMemoryError e) {
      comeFrom(Source.LOST);
      lane()
          .giveUp(
              UcxStatus.NO_MEMORY, e.getMessage() + " for one of its messages; set maxMessageSize");
      return null;
    }
  }

  private void finishIf(boolean copied, long count) {
    arrived += count;
    if (!copied) {
      endTarget(UcxStatus.INVALID_ADDRESS.code());
    } else if (arrived == size) {
      endTarget(LaneStatus.OK);
    }
    recycleIfDone();
  }

  private boolean isWhole() {
    return source() == Source.STREAM && arrived == size;
  }

  private void recycleIfDone() {
    if (!unclaimed && (isWhole() || source() == Source.LOST)) {
      recycle();
    }
  }

  private void recycle() {
    unclaimed = false;
    kept.release();
    table.recycle(this);
  }

  private Pipe.Rendezvous takeRendezvous() {
    Pipe.Rendezvous announced = Objects.requireNonNull(rendezvous);
    rendezvous = null;
    return announced;
  }

  private FramedLane lane() {
    return Objects.requireNonNull(lane);
  }

  private Source source() {
    return Source.ALL[source];
  }

  @SuppressWarnings("EnumOrdinal")
  private void comeFrom(Source next) {
    source = next.ordinal();
  }
}
