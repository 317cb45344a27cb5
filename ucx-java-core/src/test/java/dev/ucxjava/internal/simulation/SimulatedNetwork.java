package dev.ucxjava.internal.simulation;

import dev.ucxjava.UcxException;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.lane.Arrivals;
import dev.ucxjava.internal.lane.Lane;
import dev.ucxjava.internal.lane.LaneStatus;
import dev.ucxjava.internal.lane.ManagedNetwork;
import dev.ucxjava.internal.lane.Mapping;
import dev.ucxjava.internal.lane.Networks;
import dev.ucxjava.internal.lane.PlainNetwork;
import dev.ucxjava.internal.lane.Port;
import dev.ucxjava.internal.lane.Transfer;
import dev.ucxjava.internal.lane.framed.DeviceCopier;
import dev.ucxjava.internal.lane.framed.FramedLane;
import dev.ucxjava.internal.lane.framed.Framing;
import dev.ucxjava.internal.memory.Accelerator;
import dev.ucxjava.internal.memory.Accelerator.HostBuffer;
import dev.ucxjava.internal.memory.DeviceCopy;
import dev.ucxjava.internal.memory.RangeCopy;
import dev.ucxjava.internal.os.NativeMemory;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.IntSupplier;

/** The real framed lanes of one node, on the pipes of its links. */
final class SimulatedNetwork implements ManagedNetwork, Networks {
  /** A held transfer's answer when it has done some work, and has yet to end. */
  static final int MOVED = LaneStatus.PENDING + 1;

  /** The links that have been dialled to this node, and that its listener has not heard of. */
  final ArrayDeque<Link> visitors = new ArrayDeque<>();

  private final World world;
  private final Framing framing;
  private final List<SimulatedLane> lanes = new ArrayList<>();
  private final List<Held> held = new ArrayList<>();
  private Consumer<Port.Client> listener;

  /** A transfer that a pipe has, and what moves it and gives its {@link LaneStatus}. */
  private record Held(Transfer transfer, IntSupplier mover) {}

  SimulatedNetwork(World world, long smallestOffer) {
    this.world = world;
    this.framing = new Framing(new HostAsDevice(), world.payloads.pool(), smallestOffer);
  }

  int hold(Transfer transfer, IntSupplier mover) {
    held.add(new Held(transfer, mover));
    return LaneStatus.PENDING;
  }

  @Override
  public ManagedNetwork managed(Terms terms, Executor later) {
    return this;
  }

  @Override
  public void deliverTo(Sink sink) {
    framing.deliverTo(new Retractions(sink));
  }

  @Override
  public Arrivals arrivals() {
    return framing.arrivals();
  }

  @Override
  public long maxHeaderSize() {
    return framing.maxHeaderSize();
  }

  @Override
  public Mapping.Source mappings() {
    return RegionWork.MAPPINGS;
  }

  @Override
  public Lane connect(InetSocketAddress address, InetSocketAddress from) {
    Link link = world.linkAt(address);
    link.accepter.node.network.visitors.add(link);
    return new SimulatedLane(link.dialler.pipe);
  }

  @Override
  public Port listen(InetSocketAddress address, Consumer<Port.Client> onClient) {
    listener = onClient;
    return new Port() {
      @Override
      public InetSocketAddress localAddress() {
        return address;
      }

      @Override
      public void close() {}
    };
  }

  @Override
  public Lane accept(Port.Client client) {
    return new SimulatedLane(((Link) client).accepter.pipe);
  }

  @Override
  public boolean progress(boolean all) {
    boolean worked = framing.catchUp(all) || !visitors.isEmpty();
    if (!visitors.isEmpty()) {
      listener.accept(visitors.remove());
    }
    lanes.removeIf(lane -> lane.pipe.closed);
    for (int i = 0; i < lanes.size(); i++) {
      worked |= lanes.get(i).poll();
    }
    return worked;
  }

  @Override
  public boolean completeTransfers() {
    boolean worked = false;
    for (Held each : List.copyOf(held)) {
      int status = each.mover.getAsInt();
      worked |= status != LaneStatus.PENDING;
      if (!LaneStatus.isPending(status)) {
        held.remove(each);
        each.transfer.completed(status);
      }
    }
    return framing.completeTransfers() || worked;
  }

  @Override
  public boolean awaitsProgress() {
    return framing.awaitsProgress();
  }

  @Override
  public int transfersInFlight() {
    return framing.transfersInFlight() + held.size();
  }

  @Override
  public int transfersStarted() {
    return framing.transfersStarted();
  }

  /** A closing engine would wait for them on real time. */
  @Override
  public boolean isAnyAwaited() {
    return false;
  }

  @Override
  public void tick() {
    forEachAwaited(Transfer::tick);
  }

  @Override
  public boolean windDown() {
    return false;
  }

  @Override
  public Runnable abandonTransfers(UcxException failure) {
    forEachAwaited(transfer -> transfer.abandon(failure));
    framing.completeTransfers();
    return () -> {
      held.forEach(each -> each.transfer.completed(UcxStatus.CANCELED.code()));
      held.clear();
      framing.completeTransfers();
    };
  }

  @Override
  public void destroy() {}

  @Override
  public boolean arm() {
    return true;
  }

  @Override
  public void sleep(int millis) {}

  @Override
  public void wake() {}

  @Override
  public PlainNetwork plain(boolean detectsFailures) {
    throw notSimulated();
  }

  @Override
  public long number() {
    throw notSimulated();
  }

  @Override
  public Published publish(Consumer<Port.Client> onClient) {
    throw notSimulated();
  }

  @Override
  public Lane connect(byte[] address) {
    throw notSimulated();
  }

  @Override
  public Lane loop() {
    throw notSimulated();
  }

  @Override
  public boolean settleCrossing(Lane dialled, Port.Client client) {
    throw notSimulated();
  }

  private static RuntimeException notSimulated() {
    return new UnsupportedOperationException("only the managed wire's listeners are simulated");
  }

  private void forEachAwaited(Consumer<Transfer> action) {
    held.stream().map(Held::transfer).toList().stream().filter(Transfer::isAwaited).forEach(action);
  }

  private final class SimulatedLane extends FramedLane {
    final SocketLikePipe pipe;

    SimulatedLane(SocketLikePipe pipe) {
      super(framing);
      this.pipe = pipe;
      pipe.lane = this;
      pipe.network = SimulatedNetwork.this;
      lanes.add(this);
    }

    boolean poll() {
      if (pipe.closed) {
        return false;
      }
      // The peer's hello may come before the lane is open.
      boolean worked = pipe.poll();
      if (!isOpen() && !pipe.closed && pipe.peer.lane != null && !pipe.in.stalled) {
        open(pipe);
        return true;
      }
      return worked;
    }

    @Override
    protected void closed() {
      pipe.close();
    }

    @Override
    public InetSocketAddress localAddress() {
      return null;
    }

    @Override
    public InetSocketAddress remoteAddress() {
      return null;
    }
  }

  private final class HostAsDevice implements DeviceCopier {
    private final long pieceSize =
        world.isLarge ? world.dice.among(20_000, 256 << 10) : world.dice.among(64, 700, 256 << 10);

    @Override
    public boolean isOnDevice(Transfer transfer) {
      return transfer.isOnDevice();
    }

    @Override
    public boolean isProvided() {
      return true;
    }

    @Override
    public boolean copy(long from, long to, long size) {
      NativeMemory.copy(from, to, size);
      return true;
    }

    @Override
    public long pieceSize() {
      return pieceSize;
    }

    @Override
    public HostBuffer takeHostBuffer(long size) {
      if (size % 2 == 1) {
        return null;
      }
      Lender.Lent pinned = world.lender.lend(size);
      return new HostBuffer(pinned.segment.address(), pinned::comeBack);
    }

    @Override
    public int deviceOf(long address) {
      return Accelerator.NO_DEVICE;
    }

    /** It copies as late as a device may, so that a half which is used too early shows. */
    @Override
    public DeviceCopy startStaging(RangeCopy copy, int device) {
      return () -> {
        copy.forEach(NativeMemory::copy);
        return true;
      };
    }
  }
}
