package dev.ucxjava.internal.lane.ucx;

import dev.ucxjava.Transport;
import dev.ucxjava.UcxException;
import dev.ucxjava.internal.lane.Arrivals;
import dev.ucxjava.internal.lane.Lane;
import dev.ucxjava.internal.lane.Mapping;
import dev.ucxjava.internal.lane.PlainNetwork;
import dev.ucxjava.internal.lane.Port;
import dev.ucxjava.internal.lane.RemoteMemory;
import dev.ucxjava.internal.log.Log;
import dev.ucxjava.internal.ucx.UcpConnectionRequest;
import dev.ucxjava.internal.ucx.UcpEndpoint;
import dev.ucxjava.internal.ucx.UcpRemoteKey;
import dev.ucxjava.internal.ucx.UcpStreams;
import dev.ucxjava.internal.ucx.UcpWorker;
import dev.ucxjava.internal.ucx.WorkerCallbacks;
import java.net.InetSocketAddress;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A network that is one UCP worker: the plain wire's, or a {@link Hub}'s. */
final class UcxNetwork implements PlainNetwork {

  private final UcxContext context;
  private final boolean detectsFailures;
  private final Devices devices;
  private final UcpWorker worker;
  private final RequestTable requests;
  private final UcxArrivals arrivals;
  private final LanesByHandle lanes = new LanesByHandle();
  private final SetUps setUps = new SetUps();

  /** By their numbers. A closed one stays, as it may still report clients. */
  private final Map<Integer, UcxPort> ports = new HashMap<>();

  /** Whether UCX has progressed outside a step, which then has to look at what it recorded. */
  private boolean progressedAside;

  private boolean abandoned;
  private @Nullable MessageSink sink;

  /** Made on first use, which a hub never makes. */
  private @Nullable UcpStreams streams;

  UcxNetwork(UcxContext context, boolean detectsFailures) {
    this.context = context;
    this.detectsFailures = detectsFailures;
    this.devices = context.devices;
    this.worker = UcpWorker.create(context.handle, new Callbacks());
    this.requests = new RequestTable(worker);
    this.arrivals = new UcxArrivals(worker, requests, context);
  }

  @Override
  public void recordWith(MessageSink sink) {
    this.sink = sink;
  }

  @Override
  public boolean drainTags(TagSink taker) {
    boolean any = false;
    for (long handle = worker.probe(); handle != 0; handle = worker.probe()) {
      taker.arrived(worker.probedTag(), worker.probedSize(), handle);
      any = true;
    }
    return any;
  }

  @Override
  public boolean drainStreams(Function<Lane.User, StreamSink> sinks) {
    if (streams == null) {
      streams = new UcpStreams(worker);
    }
    boolean any = false;
    for (long handle = streams.nextReady(); handle != 0; handle = streams.nextReady()) {
      Lane.User user = userOf(handle);
      if (user == null) {
        streams.drain(handle, (_, _, _) -> {});
      } else {
        StreamSink reader = sinks.apply(user);
        streams.drain(handle, reader::arrived);
        reader.caughtUp();
      }
      any = true;
    }
    return any;
  }

  @Override
  public Mapping.Source mappings() {
    return new UcxMapping.OfContext(context.handle);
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
  public Lane connect(InetSocketAddress address, @Nullable InetSocketAddress from) {
    checkRoute(address);
    if (from != null) {
      context.family.check(from);
    }
    return setUps.begin(
        () -> add(UcpEndpoint.connect(worker, address, from, detectsFailures), address));
  }

  @Override
  public Lane connect(byte[] address) {
    return setUps.begin(() -> link(address));
  }

  @Override
  public byte[] address() {
    return worker.address();
  }

  @Override
  public Port listen(InetSocketAddress address, Consumer<Port.Client> onClient) {
    checkRoute(address);
    int number = ports.size() + 1;
    UcxPort port = new UcxPort(worker, address, number, context.family, onClient);
    ports.put(number, port);
    return port;
  }

  @Override
  public Lane accept(Port.Client client) {
    InetSocketAddress address = client.address();
    UcpConnectionRequest request = ((UcxPort.Request) client).request();
    return setUps.begin(
        () -> add(UcpEndpoint.accept(worker, request, detectsFailures), address),
        () -> {
          client.reject();
          socketClosed();
        });
  }

  /**
   * Before 1.22, UCX keeps a closed socket's late events until the next progress call, and aborts
   * if another socket has its number by then.
   */
  @Override
  public void socketClosed() {
    if (!context.handle.version().atLeast(1, 22) && !abandoned) {
      worker.progress();
      progressedAside = true;
    }
  }

  @Override
  public boolean progress(boolean all) {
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
  public void tick() {
    requests.tick();
    setUps.review();
  }

  @Override
  public boolean arm() {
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

  /** A client whose request has only just been read must be rejected, or its socket stays open. */
  @Override
  public boolean windDown() {
    if (!ports.isEmpty()) {
      worker.awaitBackgroundThread();
    }
    return !ports.isEmpty();
  }

  @Override
  public Runnable abandonTransfers(UcxException failure) {
    abandoned = true;
    setUps.abandon();
    progressedAside = false;
    return requests.abandonAll(failure);
  }

  @Override
  public void destroy() {
    worker.destroy();
  }

  /** Has the sink given the messages with those ids, whose eager bodies it cannot keep. */
  void lendMessages(MessageSink taker, int... ids) {
    sink = taker;
    Arrays.stream(ids).forEach(id -> worker.acceptMessages(id, false));
  }

  /** A lane whose descriptors are the caller's concern. */
  UcxLane link(byte[] address) {
    return add(UcpEndpoint.toWorker(worker, address, detectsFailures), null);
  }

  int descriptor() {
    return worker.events().descriptor();
  }

  boolean isAbandoned() {
    return abandoned;
  }

  boolean hasRdma() {
    return context.rdma.any();
  }

  boolean detectsFailures() {
    return detectsFailures;
  }

  RdmaBuffers rdmaBuffers() {
    return context.rdmaBuffers;
  }

  boolean letsWritesOutlive(List<Transport> transports) {
    return context.rdma.letsWritesOutlive(transports);
  }

  RemoteMemory reach(UcxLane lane, UcpEndpoint endpoint, byte[] key, long address, boolean onRdma) {
    return new UcxRemoteMemory(
        UcpRemoteKey.unpack(worker, endpoint, key),
        lane,
        requests,
        onRdma ? rdmaBuffers() : null,
        address,
        context.hasOldProtocols(),
        detectsFailures);
  }

  void forget(long handle, UcxLane lane) {
    lanes.remove(handle, lane);
  }

  private void checkRoute(InetSocketAddress address) {
    context.family.check(address);
    PlainAddresses.check(address.getAddress());
  }

  private Lane.@Nullable User userOf(long handle) {
    UcxLane lane = lanes.get(handle);
    return lane == null ? null : lane.user();
  }

  private UcxLane add(UcpEndpoint endpoint, @Nullable InetSocketAddress remoteAddress) {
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
        long header,
        int headerSize,
        long data,
        long size,
        boolean rendezvous,
        long replyEndpoint) {

      if (abandoned || sink == null) {
        return false;
      }
      long handle = rendezvous || size > 0 ? data : 0;
      Arrivals.Form form = rendezvous ? Arrivals.Form.RENDEZVOUS : Arrivals.Form.EAGER;
      return sink.arrived(userOf(replyEndpoint), id, header, headerSize, form, handle, size)
          && handle != 0;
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
