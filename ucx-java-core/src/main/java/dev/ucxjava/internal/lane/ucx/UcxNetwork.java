package dev.ucxjava.internal.lane.ucx;

import dev.ucxjava.Transport;
import dev.ucxjava.UcxException;
import dev.ucxjava.Wire;
import dev.ucxjava.internal.lane.Arrivals;
import dev.ucxjava.internal.lane.Lane;
import dev.ucxjava.internal.lane.Network;
import dev.ucxjava.internal.lane.Port;
import dev.ucxjava.internal.lane.RemoteMemory;
import dev.ucxjava.internal.log.Log;
import dev.ucxjava.internal.ucx.UcpConnectionRequest;
import dev.ucxjava.internal.ucx.UcpContext;
import dev.ucxjava.internal.ucx.UcpEndpoint;
import dev.ucxjava.internal.ucx.UcpListener;
import dev.ucxjava.internal.ucx.UcpRemoteKey;
import dev.ucxjava.internal.ucx.UcpWorker;
import dev.ucxjava.internal.ucx.WorkerCallbacks;
import dev.ucxjava.internal.ucx.quirks.QueueRepair;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A network that is one UCP worker. */
final class UcxNetwork implements Network {
  private final UcxContext context;
  private final Wire wire;
  private final boolean detectsFailures;
  private final Devices devices;
  private final UcpWorker worker;
  private final RequestTable requests;
  private final UcxArrivals arrivals;
  private final LanesByHandle lanes = new LanesByHandle();

  /** By their numbers. A closed one stays, as it may still report clients. */
  private final Map<Integer, UcxPort> ports = new HashMap<>();

  /** Whether UCX has progressed outside a step, which then has to look at what it recorded. */
  private boolean progressedAside;

  private boolean abandoned;

  UcxNetwork(
      UcxContext context, UcpContext handle, Devices devices, Wire wire, boolean detectsFailures) {
    this.context = context;
    this.wire = wire;
    this.detectsFailures = detectsFailures;
    this.devices = devices;
    this.worker = UcpWorker.create(handle, UcxPort.MANAGED_CLIENT_ID, new Callbacks());
    this.requests = new RequestTable(worker);
    this.arrivals =
        new UcxArrivals(
            worker,
            requests,
            devices,
            lanes,
            context.rdma().any() ? context.rdmaBuffers() : null,
            wire == Wire.MANAGED);
  }

  @Override
  public Arrivals arrivals() {
    return arrivals;
  }

  @Override
  public long maxHeaderSize() {
    return worker.maxHeaderSize();
  }

  @Override
  public boolean movesOnlyHostMemory() {
    return context.movesOnlyHostMemory();
  }

  @Override
  public Lane connect(InetSocketAddress address, @Nullable InetSocketAddress from) {
    context.family().check(address);
    if (from != null) {
      context.family().check(from);
    }
    return add(
        UcpEndpoint.connect(worker, address, from, detectsFailures, wire == Wire.MANAGED), address);
  }

  @Override
  public Lane connect(byte[] address) {
    return add(UcpEndpoint.toWorker(worker, address, detectsFailures), null);
  }

  @Override
  public byte[] address() {
    return worker.address();
  }

  @Override
  public Port listen(InetSocketAddress address, Consumer<Port.Client> onClient) {
    context.family().check(address);
    int number = ports.size() + 1;
    UcxPort port =
        new UcxPort(UcpListener.bind(worker, address, number), context.family(), onClient);
    ports.put(number, port);
    return port;
  }

  @Override
  public Lane accept(Port.Client client) {
    InetSocketAddress address = client.address();
    UcpConnectionRequest request = ((UcxPort.Request) client).request();
    return add(UcpEndpoint.accept(worker, request, detectsFailures), address);
  }

  /**
   * Before 1.22, UCX keeps a closed socket's late events until the next progress call, and aborts
   * if another socket has its number by then.
   */
  @Override
  public void socketClosed() {
    if (!context.version().atLeast(1, 22) && !abandoned) {
      worker.progress();
      progressedAside = true;
    }
  }

  @Override
  public boolean progress() {
    progressedAside = false;
    devices.attachThread();
    return worker.progress();
  }

  @Override
  public boolean completeTransfers() {
    return requests.drain();
  }

  @Override
  public boolean awaitsProgress() {
    return progressedAside || requests.awaitsProgress();
  }

  @Override
  public int transfersInFlight() {
    return requests.size();
  }

  @Override
  public int transfersStarted() {
    return requests.added();
  }

  @Override
  public boolean isAnyAwaited() {
    return requests.isAnyAwaited();
  }

  @Override
  public void timeIs(long now) {
    worker.tcp().timeIs(now);
  }

  @Override
  public void tick() {
    requests.tick();
  }

  @Override
  public List<String> obstacles() {
    return QueueRepair.blockedQueues();
  }

  @Override
  public boolean arm() {
    worker.tcp().pollNext();
    return worker.events().arm();
  }

  @Override
  public void sleep(int millis) {
    worker.events().await(millis);
  }

  @Override
  public void wake() {
    worker.events().signal();
  }

  @Override
  public boolean hearLastClients() {
    if (!ports.isEmpty()) {
      worker.awaitBackgroundThread();
    }
    return !ports.isEmpty();
  }

  @Override
  public Runnable abandonTransfers(UcxException failure) {
    abandoned = true;
    progressedAside = false;
    return requests.abandonAll(failure);
  }

  @Override
  public void destroy() {
    worker.destroy();
  }

  boolean detectsFailures() {
    return detectsFailures;
  }

  /** Takes TCP out of the fast loop, as a connection has opened on something quicker. */
  void quietenTcp() {
    worker.tcp().takeOver();
  }

  RdmaBuffers rdmaBuffers() {
    return context.rdmaBuffers();
  }

  boolean letsWritesOutlive(List<Transport> transports) {
    return context.rdma().letsWritesOutlive(transports);
  }

  RemoteMemory reach(UcpEndpoint endpoint, byte[] key, long address, boolean onRdma) {
    return new UcxRemoteMemory(
        UcpRemoteKey.unpack(worker, endpoint, key),
        requests,
        onRdma ? rdmaBuffers() : null,
        address,
        context.hasOldProtocols(),
        detectsFailures);
  }

  void forget(long handle, UcxLane lane, boolean failed) {
    lanes.remove(handle, lane);
    if (failed) {
      QueueRepair.suspect(context.version());
    }
  }

  private Lane add(UcpEndpoint endpoint, @Nullable InetSocketAddress remoteAddress) {
    UcxLane lane = new UcxLane(this, worker, requests, devices, endpoint, remoteAddress);
    lanes.add(endpoint.handle(), lane);
    return lane;
  }

  /** Records what UCX reports, for the step to act on once UCX has returned. */
  private final class Callbacks implements WorkerCallbacks {
    @Override
    public void requestEnded(int slot, int status) {
      requests.ended(slot, status);
    }

    @Override
    public boolean messageArrived(
        int id,
        MemorySegment memory,
        long headerOffset,
        int headerSize,
        long data,
        long size,
        boolean rendezvous,
        long replyEndpoint) {
      Arrivals.MessageSink sink = arrivals.sink();
      if (abandoned || sink == null) {
        return false;
      }
      long handle = rendezvous || size > 0 ? data : 0;
      Arrivals.Form form = rendezvous ? Arrivals.Form.RENDEZVOUS : Arrivals.Form.EAGER;
      sink.arrived(id, memory, headerOffset, headerSize, form, handle, size, replyEndpoint);
      return handle != 0;
    }

    @Override
    public void endpointFailed(long endpoint, int status) {
      UcxLane lane = abandoned ? null : lanes.get(endpoint);
      if (lane != null) {
        lane.failed(status);
      }
    }

    @Override
    public void connectionRequested(int listener, UcpConnectionRequest request) {
      UcxPort port = abandoned ? null : ports.get(listener);
      if (port != null) {
        port.requested(request);
      }
    }

    @Override
    public void callbackFailed(Throwable failure) {
      Log.error("An event from UCX was lost", failure);
    }
  }
}
