package dev.ucxjava.internal.lane.ucx;

import dev.ucxjava.Delivery;
import dev.ucxjava.DeviceRoute;
import dev.ucxjava.Transport;
import dev.ucxjava.internal.lane.Lane;
import dev.ucxjava.internal.lane.RemoteMemory;
import dev.ucxjava.internal.lane.Transfer;
import dev.ucxjava.internal.os.Linkage;
import dev.ucxjava.internal.ucx.RdmaTransports;
import dev.ucxjava.internal.ucx.RequestParameters;
import dev.ucxjava.internal.ucx.UcpEndpoint;
import dev.ucxjava.internal.ucx.UcpWorker;
import dev.ucxjava.internal.ucx.abi.Signature;
import dev.ucxjava.internal.ucx.abi.Status;
import java.lang.invoke.MethodHandle;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A lane that is one {@code ucp_ep_h}. It serves the plain wire as it is, and the managed one under
 * a {@link UcxPipe}.
 */
final class UcxLane implements Lane {
  private static final MethodHandle SEND_TAGGED = Signature.UCP_TAG_SEND_NBX.downcall();
  private static final MethodHandle SEND_SYNCHRONOUSLY = Signature.UCP_TAG_SEND_SYNC_NBX.downcall();
  private static final MethodHandle SEND_MESSAGE = Signature.UCP_AM_SEND_NBX.downcall();
  private static final MethodHandle SEND_STREAM = Signature.UCP_STREAM_SEND_NBX.downcall();

  private enum State {
    USABLE,
    BROKEN,
    /** UCX has been told to close it, so its handle may be gone. */
    CLOSED
  }

  final PinnedStaging staging;

  private final UcxNetwork network;
  private final UcpEndpoint endpoint;
  private final long handle;
  private final RequestTable requests;
  private final RequestParameters parameters;
  private final Devices devices;
  private final DeviceRoutes routes;
  private final @Nullable InetSocketAddress remoteAddress;
  private @Nullable InetSocketAddress localAddress;
  private @Nullable User user;
  private State state = State.USABLE;

  private @Nullable Transfer readyWait;
  private boolean wasFlushed;
  private List<Transport> lastTransports = List.of();

  /** Whether UCX may register its buffers with an adapter. */
  private boolean onRdma;

  UcxLane(
      UcxNetwork network,
      UcpWorker worker,
      RequestTable requests,
      Devices devices,
      UcpEndpoint endpoint,
      @Nullable InetSocketAddress remoteAddress) {
    this.network = network;
    this.endpoint = endpoint;
    this.handle = endpoint.handle();
    this.requests = requests;
    this.parameters = worker.parameters();
    this.devices = devices;
    this.remoteAddress = remoteAddress;
    this.onRdma = network.hasRdma();
    this.staging = new PinnedStaging(devices, this);
    this.routes = new DeviceRoutes(worker, devices, this);
  }

  @Override
  public boolean trySendTagged(long tag, long address, long size) {
    try {
      return (long) SEND_TAGGED.invokeExact(handle, address, size, tag, RequestParameters.AT_ONCE)
          == Status.OK;
    } catch (Throwable e) {
      throw Linkage.unchecked(e);
    }
  }

  /** Sends an active message only if UCX can do so within the call. */
  boolean trySendUntraced(int id, long header, long headerSize, long address, long size) {
    try {
      long atOnce = RequestParameters.AT_ONCE;
      return (long) SEND_MESSAGE.invokeExact(handle, id, header, headerSize, address, size, atOnce)
          == Status.OK;
    } catch (Throwable e) {
      throw Linkage.unchecked(e);
    }
  }

  @Override
  public int sendTagged(Transfer send, long tag, boolean synchronous) {
    UcxRequest request = prepare(send);
    long options = parameters.forSending(request.slot, request.type, 0);
    long result;
    try {
      result =
          synchronous
              ? (long)
                  SEND_SYNCHRONOUSLY.invokeExact(
                      handle, request.buffer, request.count, tag, options)
              : (long) SEND_TAGGED.invokeExact(handle, request.buffer, request.count, tag, options);
    } catch (Throwable e) {
      throw Linkage.unchecked(e);
    }
    return requests.posted(request, send, result);
  }

  /** UCX's reply flag tells the peer which of its lanes it came on. */
  @Override
  public int sendMessage(Transfer send, int id, long header, long headerSize, Delivery delivery) {
    return sendMessage(send, id, header, headerSize, UcpEndpoint.messageFlags(delivery, true));
  }

  int sendUntraced(Transfer send, int id, long header, long headerSize, Delivery delivery) {
    return sendMessage(send, id, header, headerSize, UcpEndpoint.messageFlags(delivery, false));
  }

  private int sendMessage(Transfer send, int id, long header, long headerSize, int flags) {
    UcxRequest request = prepare(send);

    long options = parameters.forSending(request.slot, request.type, flags);
    long result;
    try {
      result =
          (long)
              SEND_MESSAGE.invokeExact(
                  handle, id, header, headerSize, request.buffer, request.count, options);
    } catch (Throwable e) {
      throw Linkage.unchecked(e);
    }
    return requests.posted(request, send, result);
  }

  @Override
  public int sendStream(Transfer send) {
    UcxRequest request = prepare(send);
    long options = parameters.forSending(request.slot, request.type, 0);
    long result;
    try {
      result = (long) SEND_STREAM.invokeExact(handle, request.buffer, request.count, options);
    } catch (Throwable e) {
      throw Linkage.unchecked(e);
    }
    return requests.posted(request, send, result);
  }

  @Override
  public void reportTo(User user) {
    this.user = user;
  }

  /**
   * If the peer dies while UCX moves the connection to shared memory, UCX replays the waiting sends
   * on transports that it failed to make, and crashes. A flush ends when the move has.
   */
  @Override
  public int awaitReady(Transfer wait) {
    readyWait = wait;
    return postFlush(wait);
  }

  @Override
  public int flush(Transfer flush) {
    wasFlushed = true;
    return postFlush(flush);
  }

  @Override
  public RemoteMemory reach(byte[] key, long address, long size, long lease) {
    return network.reach(this, endpoint, key, address, onRdma);
  }

  @Override
  public boolean letsWritesOutlive() {
    return remoteAddress == null || network.letsWritesOutlive(lastTransports);
  }

  @Override
  public int close(Transfer close) {
    return close(close, false);
  }

  @Override
  public boolean cut() {
    network.forget(handle, this);
    if (state == State.CLOSED) {
      return true;
    }
    state = State.BROKEN;
    // UCX may set a flush aside for its next step, and crashes there if the endpoint is gone.
    boolean mayHaveFlush = wasFlushed || (readyWait != null && readyWait.isAwaited());
    if (!mayHaveFlush) {
      finishCut();
    }
    return !mayHaveFlush;
  }

  @Override
  public void finishCut() {
    close(RequestTable.UNOBSERVED, network.detectsFailures());
    network.socketClosed();
  }

  @Override
  public List<Transport> transports() {
    if (!isUsable()) {
      return List.of();
    }
    List<Transport> transports = endpoint.transports();
    lastTransports = transports;
    onRdma = RdmaTransports.anyIn(transports);
    return transports;
  }

  @Override
  public Optional<DeviceRoute> deviceRoute() {
    return routes.latest();
  }

  @Override
  public @Nullable InetSocketAddress localAddress() {
    if (localAddress == null && remoteAddress != null && isUsable()) {
      localAddress = endpoint.localAddress();
    }
    return localAddress;
  }

  @Override
  public @Nullable InetSocketAddress remoteAddress() {
    return remoteAddress;
  }

  @Override
  public String toString() {
    return String.valueOf(user);
  }

  @Nullable User user() {
    return user;
  }

  /** Whether an adapter can do its gets and puts. On UD alone, UCX would emulate them. */
  boolean hasRemoteAccess() {
    return lastTransports.stream()
        .anyMatch(each -> !each.name().startsWith("ud_") && RdmaTransports.anyIn(List.of(each)));
  }

  boolean isSettingUp() {
    return isUsable() && (readyWait == null || readyWait.isAwaited());
  }

  boolean isClosed() {
    return state == State.CLOSED;
  }

  boolean isUsable() {
    return state == State.USABLE;
  }

  /** Called from inside UCX. */
  void failed(int status) {
    if (state == State.USABLE) {
      state = State.BROKEN;
    }
    if (user != null) {
      user.lose(status, null);
    }
  }

  private UcxRequest prepare(Transfer send) {
    UcxRequest request = requests.next();
    request.aimAt(send, send.size());
    if (send.isOnDevice()) {
      staging.beforeSending(request, send);
      request.routes = routes;
    } else if (onRdma) {
      request.use(network.rdmaBuffers().forSend(send.memory(), request.buffer, send.size()));
    }
    devices.attachThread();
    return request;
  }

  private int postFlush(Transfer flush) {
    UcxRequest request = requests.next();
    return requests.posted(request, flush, endpoint.flush(request.slot));
  }

  private int close(Transfer close, boolean force) {
    state = State.CLOSED;
    UcxRequest request = requests.next();
    return requests.posted(request, close, endpoint.close(force, request.slot));
  }
}
