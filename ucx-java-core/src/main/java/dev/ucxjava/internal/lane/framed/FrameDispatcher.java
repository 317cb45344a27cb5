package dev.ucxjava.internal.lane.framed;

import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.lane.Arrivals;
import dev.ucxjava.internal.lane.Transfer;
import dev.ucxjava.internal.memory.Place;
import dev.ucxjava.internal.memory.RangeTable;
import dev.ucxjava.internal.os.NativeMemory;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Checks each frame that a lane reads, and passes it to whom it concerns. */
final class FrameDispatcher implements FrameReader.Handler {
  /** Each keeps a table here until it is answered. This library leaves far fewer open. */
  private static final int MOST_OPEN_LISTS = 1024;

  private final Framing framing;
  private final FramedLane lane;
  private long offersSeen;
  private int openLists;

  FrameDispatcher(Framing framing, FramedLane lane) {
    this.framing = framing;
    this.lane = lane;
  }

  @Override
  public @Nullable Body frameArrived(
      FrameType type, long word, long label, long header, boolean bodyIsHere) {
    if (type == FrameType.TAG || type == FrameType.MESSAGE || type.isOffer()) {
      return message(type, word, label, header, bodyIsHere);
    }
    long size = FrameType.bodySize(word);
    boolean isAccess = type == FrameType.PUT || type == FrameType.GET;
    boolean isList = type == FrameType.PUT_RANGES || type == FrameType.GET_RANGES;
    if ((word & (FrameType.BY_RENDEZVOUS | FrameType.DEFERRED | FrameType.PLACED)) != 0
        || (!isList && FrameType.headerSize(word) != (isAccess ? Long.BYTES : 0))) {
      return refuse("it sent a malformed " + type);
    }
    return switch (type) {
      case FETCH, DECLINE ->
          lane.messages().offerAnswered(label, type == FrameType.FETCH)
              ? null
              : refuse("it answered an offer that was not made");
      case PIECE -> {
        Body body = lane.asked.pieceArrived(size);
        yield body != null ? body : refuse("it sent bytes that nobody asked for");
      }
      case BROUGHT -> brought(label, size);
      case PUT, GET -> access(type == FrameType.PUT, label, NativeMemory.getLong(header), size);
      case PUT_RANGES, GET_RANGES -> {
        RangeTable ranges = RangeHeader.read(header, FrameType.headerSize(word), size);
        yield ranges != null
            ? accessRanges(type == FrameType.PUT_RANGES, label, ranges)
            : refuse("it sent a malformed " + type);
      }
      case FLUSH -> {
        lane.say(FrameType.FLUSHED, 0);
        yield null;
      }
      case FLUSHED ->
          lane.flushedArrived() ? null : refuse("it answered a flush that was not made");
      // A heartbeat has done its work by arriving.
      default -> null;
    };
  }

  @Override
  public boolean deliverAtOnce(long tag, long address, long size) {
    return framing.sink().deliverAtOnce(lane.user(), tag, address, size);
  }

  @Override
  public void ranOutOfHeap() {
    lane.giveUp(UcxStatus.NO_MEMORY, null);
  }

  @Override
  public void violated(String what) {
    lane.violated(what);
  }

  private @Nullable Body message(
      FrameType type, long word, long label, long header, boolean bodyIsHere) {
    long size = FrameType.bodySize(word);
    int headerSize = FrameType.headerSize(word);
    boolean byRendezvous = (word & FrameType.BY_RENDEZVOUS) != 0;
    Body body;
    if (type.isOffer()) {
      return offer(type, word, label, header);
    } else if (byRendezvous) {
      Pipe.Rendezvous announced = takeRendezvous(size);
      if (announced == null) {
        return null;
      }
      body = framing.bodies.take().by(lane, announced);
    } else if (size == 0) {
      announce(type, word, label, header, headerSize, 0);
      return null;
    } else if (bodyIsHere) {
      body = framing.bodies.take().here(lane, size, header + headerSize);
    } else {
      body = framing.bodies.take().streaming(lane, size);
    }
    announce(type, word, label, header, headerSize, body.handle);
    if (!bodyIsHere) {
      if (lane.isAlive()) {
        return body;
      }
      // The announcement has cut the lane, before its reader knew of this body.
      body.lose(UcxStatus.CANCELED.code());
    } else if (body.isUnclaimed() && byRendezvous) {
      body.prefetch();
    } else if (body.isUnclaimed()) {
      body.keep();
    }
    return null;
  }

  private @Nullable Body offer(FrameType type, long word, long label, long header) {
    long size = FrameType.bodySize(word);
    boolean placed = (word & FrameType.PLACED) != 0;
    boolean inWindow = (word & FrameType.IN_WINDOW) != 0;
    int headerSize = FrameType.headerSize(word) - (placed ? Place.SIZE : 0);
    if (placed ? headerSize < 0 || size <= KeptBytes.SHORT || !lane.sharesMemory() : inWindow) {
      return refuse("it sent a malformed " + type);
    }
    Body body = framing.bodies.take().offered(lane, size, ++offersSeen);
    if (placed) {
      body.placeAt(header + headerSize, inWindow);
    }
    announce(type, word, label, header, headerSize, body.handle);
    if (inWindow && body.isUnclaimed()) {
      framing.fetchLater(body);
    }
    return null;
  }

  private @Nullable Body brought(long offer, long size) {
    Pipe.Rendezvous announced = takeRendezvous(size);
    Body body = announced == null ? null : lane.asked.take(offer, size);
    if (announced != null && body != null) {
      body.comeBy(announced);
    } else if (announced != null) {
      announced.drop();
      violated("it sent a body that nobody asked for");
    }
    return null;
  }

  private Pipe.@Nullable Rendezvous takeRendezvous(long size) {
    Pipe.Rendezvous announced = lane.pipe().takeRendezvous();
    if (announced == null || announced.size() != size) {
      Optional.ofNullable(announced).ifPresent(Pipe.Rendezvous::drop);
      violated("it named a rendezvous that it had not begun");
      return null;
    }
    return announced;
  }

  private void announce(
      FrameType type, long word, long label, long header, int headerSize, long handle) {
    long size = FrameType.bodySize(word);
    Arrivals.Standing standing =
        !type.isOffer() || (word & FrameType.IN_WINDOW) != 0
            ? Arrivals.Standing.WHOLE
            : (word & FrameType.DEFERRED) != 0
                ? Arrivals.Standing.DEFERRED
                : Arrivals.Standing.OFFERED;
    if (type.hasTag()) {
      framing.sink().tagArrived(lane.user(), label, size, handle, standing);
    } else {

      framing.sink().messageArrived(lane.user(), header, headerSize, standing, handle, size);
    }
  }

  private @Nullable Body access(boolean writes, long lease, long offset, long size) {
    if (size == 0) {
      return null;
    }
    return serve(writes, framing.sink().accessAsked(lane.user(), lease, offset, size, writes));
  }

  private @Nullable Body accessRanges(boolean writes, long lease, RangeTable ranges) {
    if (!writes && openLists >= MOST_OPEN_LISTS) {
      return refuse("it asks for far more ranges than it reads");
    }
    long end = ranges.end(RangeTable.Column.REMOTE);
    Transfer extent = framing.sink().accessAsked(lane.user(), lease, 0, end, writes);
    return serve(writes, extent == null ? null : new ListedPart(extent, ranges, writes ? 0 : 1));
  }

  private @Nullable Body serve(boolean writes, @Nullable Transfer part) {
    if (part == null) {
      return refuse("it reached outside the regions that it may use");
    }
    framing.pending();
    if (!writes) {
      lane.writer().answer(part);
      return null;
    }
    Cursor cursor = framing.open(part, true);
    if (cursor == null) {
      framing.complete(part, UcxStatus.INVALID_ADDRESS.code());
      lane.giveUp(UcxStatus.INVALID_ADDRESS, "its put could not be copied to the device");
      return null;
    }
    Body body = framing.bodies.take().streaming(lane, part.size());
    body.directTo(part, cursor);
    return body;
  }

  private @Nullable Body refuse(String what) {
    violated(what);
    return null;
  }

  /** Ranges of a region, within an extent that its owner has allowed. */
  private final class ListedPart extends Transfer {
    private final Transfer extent;
    private final int counted;

    ListedPart(Transfer extent, RangeTable ranges, int counted) {
      this.extent = extent;
      this.counted = counted;
      memory = extent.memory();
      address = extent.address();
      size = ranges.size();
      spans = new Spans(ranges, RangeTable.Column.REMOTE);
      openLists += counted;
    }

    @Override
    public void completed(int status) {
      openLists -= counted;
      extent.completed(status);
    }
  }
}
