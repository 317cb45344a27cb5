package dev.ucxjava.internal.lane.framed;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ucxjava.Transport;
import dev.ucxjava.internal.lane.Arrivals;
import dev.ucxjava.internal.lane.Lane;
import dev.ucxjava.internal.lane.LaneStatus;
import dev.ucxjava.internal.lane.ManagedNetwork;
import dev.ucxjava.internal.lane.Transfer;
import dev.ucxjava.internal.memory.Accelerator.HostBuffer;
import dev.ucxjava.internal.memory.Block;
import dev.ucxjava.internal.memory.BufferPool;
import dev.ucxjava.internal.memory.DeviceCopy;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.memory.RangeCopy;
import java.lang.foreign.Arena;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Shortages of memory at chosen frames, which real processes meet only by chance. */
class FramedLaneTest {
  private static final long FRAME_THAT_FILLS_THE_HEAP = 666;

  private final BufferPool pool = new BufferPool(1 << 20);
  private final Framing framing = new Framing(new NoDevices(), pool, Long.MAX_VALUE);
  private final List<Long> tags = new ArrayList<>();
  private final List<Long> handles = new ArrayList<>();
  private final List<FedLane> lanes = new ArrayList<>();

  FramedLaneTest() {
    framing.deliverTo(new Recorder());
  }

  @AfterEach
  void cutTheLanes() {
    lanes.forEach(FramedLane::cut);
  }

  @Test
  void aLaneThatRunsOutOfHeapLeavesNoOtherUnread() {
    FedLane unlucky = new FedLane();
    FedLane healthy = new FedLane();
    unlucky.feedEmptyMessages(FRAME_THAT_FILLS_THE_HEAP - 20, FRAME_THAT_FILLS_THE_HEAP);
    healthy.feedEmptyMessages(1, 20);
    assertThat(List.of(unlucky, healthy)).allMatch(FramedLane::isBehind);

    assertThatThrownBy(() -> framing.catchUp(false)).isInstanceOf(OutOfMemoryError.class);
    framing.catchUp(false);

    assertThat(tags).contains(20L);
  }

  @Test
  void aBodyThatIsHalfKeptWhenItsLaneGivesUpFailsItsReceive() {
    FedLane lane = new FedLane();
    lane.feed(FrameType.TAG.word(0, 1000), 1, 0);
    lane.violated("it was stopped halfway");

    Receive receive = new Receive(1000);
    int status = fetch(receive);
    lane.cut();
    framing.completeTransfers();

    assertThat(LaneStatus.isPending(status) ? receive.status : status).isNegative();
  }

  @Test
  void aBodyThatFindsNoMemoryIsRecycledOnce() {
    FedLane lane = new FedLane();
    lane.feed(FrameType.TAG_OFFER.word(0, FrameType.LARGEST_BODY) | FrameType.DEFERRED, 1);
    framing.arrivals().fetchAhead(handles.getFirst());
    lane.feed(FrameType.PIECE.word(0, Long.BYTES), 0, 0);
    assertThat(lane.lossReason).contains("maxMessageSize");

    assertThat(fetch(new Receive(8))).isNegative();
    lane.cut();

    assertThat(framing.bodies.take()).isNotSameAs(framing.bodies.take());
  }

  private int fetch(Receive receive) {
    return framing.arrivals().fetch(receive, Arrivals.Form.TAGGED, handles.getFirst(), null);
  }

  private final class Receive extends Transfer {
    int status = LaneStatus.PENDING;

    Receive(long length) {
      Block block = pool.take(length);
      memory = block;
      address = block.address();
      size = length;
    }

    @Override
    public void completed(int result) {
      status = result;
    }
  }

  /** It reads what the test gives it, and its writes go nowhere. */
  private final class FedLane extends FramedLane {
    String lossReason;

    FedLane() {
      super(framing);
      reportTo((_, reason) -> lossReason = reason);
      open(new Drain());
      lanes.add(this);
    }

    void feed(long... words) {
      try (Arena arena = Arena.ofConfined()) {
        var bytes = arena.allocateFrom(JAVA_LONG, words);
        received(bytes.address(), bytes.byteSize());
      }
    }

    void feedEmptyMessages(long firstTag, long lastTag) {
      feed(
          LongStream.rangeClosed(firstTag, lastTag)
              .flatMap(tag -> LongStream.of(FrameType.TAG.word(0, 0), tag))
              .toArray());
    }

    @Override
    protected void closed() {}

    @Override
    public InetSocketAddress localAddress() {
      return null;
    }

    @Override
    public InetSocketAddress remoteAddress() {
      return null;
    }
  }

  private final class Recorder implements ManagedNetwork.Sink {
    @Override
    public boolean deliverAtOnce(Lane.User from, long tag, long address, long size) {
      return false;
    }

    @Override
    public void tagArrived(
        Lane.User from, long tag, long size, long handle, Arrivals.Standing standing) {
      if (tag == FRAME_THAT_FILLS_THE_HEAP) {
        throw new OutOfMemoryError("planted");
      }
      tags.add(tag);
      handles.add(handle);
    }

    @Override
    public void messageArrived(
        Lane.User from, long header, int length, Arrivals.Standing how, long handle, long size) {
      throw new AssertionError("only tag messages are fed");
    }

    @Override
    public Transfer accessAsked(Lane.User by, long lease, long offset, long size, boolean writes) {
      return null;
    }
  }

  private static final class Drain implements Pipe {
    @Override
    public int chunkSize() {
      return 1024;
    }

    @Override
    public long largestCopy() {
      return 1024;
    }

    @Override
    public long write(long address, long size, MemoryOwner memory, boolean more) {
      return size;
    }

    @Override
    public List<Transport> transports() {
      return List.of();
    }

    @Override
    public void close() {}
  }

  private static final class NoDevices implements DeviceCopier {
    @Override
    public boolean isOnDevice(Transfer transfer) {
      return false;
    }

    @Override
    public boolean isProvided() {
      return false;
    }

    @Override
    public boolean copy(long from, long to, long size) {
      return false;
    }

    @Override
    public long pieceSize() {
      throw new UnsupportedOperationException();
    }

    @Override
    public HostBuffer takeHostBuffer(long size) {
      return null;
    }

    @Override
    public int deviceOf(long address) {
      throw new UnsupportedOperationException();
    }

    @Override
    public DeviceCopy startStaging(RangeCopy copy, int device) {
      throw new UnsupportedOperationException();
    }
  }
}
