package dev.ucxjava.internal.lane.framed;

import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.lane.Instalments;
import dev.ucxjava.internal.lane.LaneStatus;
import dev.ucxjava.internal.lane.RemoteMemory;
import dev.ucxjava.internal.lane.Transfer;
import dev.ucxjava.internal.memory.RangeTable;
import java.util.function.ToIntBiFunction;

/** A region that is reached by frames, each of which its owner checks against the lease. */
record FramedMemory(Framing framing, FramedLane lane, Instalments lists, long lease)
    implements RemoteMemory {
  @Override
  public int put(Transfer put, long offset) {
    return lane.writer().send(FrameType.PUT.word(Long.BYTES, put.size()), lease, 0, offset, put);
  }

  @Override
  public int get(Transfer get, long offset) {
    int status = get.size() == 0 ? LaneStatus.OK : expect(get);
    if (LaneStatus.isPending(status)) {
      lane.writer().say(FrameType.GET.word(Long.BYTES, get.size()), lease, 0, offset);
    }
    return status;
  }

  @Override
  public int putRanges(Transfer put, RangeTable ranges) {
    return inLists(put, ranges, this::putList);
  }

  @Override
  public int getRanges(Transfer get, RangeTable ranges) {
    return inLists(get, ranges, this::getList);
  }

  @Override
  public int flush(Transfer flush) {
    return lane.flushRegions(flush);
  }

  private int inLists(
      Transfer whole, RangeTable ranges, ToIntBiFunction<Transfer, RangeTable> post) {
    return lists.add(
        whole,
        Math.ceilDiv(ranges.count(), RangeHeader.MOST_RANGES),
        (part, index) -> {
          int first = index * RangeHeader.MOST_RANGES;
          RangeTable list =
              ranges.slice(first, Math.min(first + RangeHeader.MOST_RANGES, ranges.count()));
          if (list.size() > FrameType.LARGEST_BODY) {
            return UcxStatus.EXCEEDS_LIMIT.code();
          }
          return lane.isAlive()
              ? post.applyAsInt(part.cover(list), list)
              : UcxStatus.CANCELED.code();
        });
  }

  private int putList(Transfer part, RangeTable list) {
    long header = framing.headerRoom();
    long word = FrameType.PUT_RANGES.word(RangeHeader.write(list, header), list.size());
    return lane.writer().sendCopy(word, lease, header, part);
  }

  private int getList(Transfer part, RangeTable list) {
    int status = expect(part);
    if (LaneStatus.isPending(status)) {
      long header = framing.headerRoom();
      long word = FrameType.GET_RANGES.word(RangeHeader.write(list, header), list.size());
      lane.writer().sayCopy(word, lease, header);
    }
    return status;
  }

  private int expect(Transfer get) {
    Cursor cursor = framing.open(get, true);
    if (cursor == null) {
      return UcxStatus.INVALID_ADDRESS.code();
    }
    Body body = framing.bodies.take().streaming(lane, get.size());
    body.directTo(get, cursor);
    lane.asked.add(body);
    return framing.pending();
  }
}
