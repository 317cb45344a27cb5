package dev.ucxjava.internal.lane.ucx;

import dev.ucxjava.internal.lane.Arrivals;
import dev.ucxjava.internal.lane.Lane;
import dev.ucxjava.internal.lane.LaneStatus;
import dev.ucxjava.internal.lane.Transfer;
import dev.ucxjava.internal.ucx.BufferType;
import dev.ucxjava.internal.ucx.UcpStreams;
import dev.ucxjava.internal.ucx.UcpWorker;
import dev.ucxjava.internal.ucx.abi.Status;
import java.util.BitSet;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The messages that one UCP worker receives. */
final class UcxArrivals implements Arrivals {
  private final UcpWorker worker;
  private final RequestTable requests;
  private final Devices devices;
  private final LanesByHandle lanes;
  private final UcpStreams streams;
  private final @Nullable RdmaBuffers rdma;

  /** If not, a message may have come by any lane, whichever the receive was posted on. */
  private final boolean sendersAreKnown;

  private final BitSet accepted = new BitSet();
  private @Nullable MessageSink sink;

  UcxArrivals(
      UcpWorker worker,
      RequestTable requests,
      Devices devices,
      LanesByHandle lanes,
      @Nullable RdmaBuffers rdma,
      boolean sendersAreKnown) {
    this.rdma = rdma;
    this.sendersAreKnown = sendersAreKnown;
    this.worker = worker;
    this.requests = requests;
    this.devices = devices;
    this.lanes = lanes;
    this.streams = new UcpStreams(worker);
  }

  @Override
  public void recordWith(MessageSink sink) {
    this.sink = sink;
  }

  @Override
  public void acceptMessages(int id) {
    if (!accepted.get(id)) {
      worker.acceptMessages(id);
      accepted.set(id);
    }
  }

  @Override
  public Lane.@Nullable User tracedUser(long trace) {
    UcxLane lane = lanes.get(trace);
    return lane == null ? null : lane.user();
  }

  @Override
  public long takeTagged() {
    return worker.probe();
  }

  @Override
  public long takenTag() {
    return worker.probedTag();
  }

  @Override
  public long takenSize() {
    return worker.probedSize();
  }

  @Override
  public boolean drainStreams(Function<Lane.User, StreamSink> sinks) {
    boolean any = false;
    for (long handle = streams.nextReady(); handle != 0; handle = streams.nextReady()) {
      Lane.User user = tracedUser(handle);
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
  public int fetch(Transfer receive, Form form, long handle, @Nullable Lane from) {
    if (handle == 0) {
      return LaneStatus.OK;
    }
    UcxRequest request = requests.next();
    long size = receive.size();
    request.aimAt(receive, size);
    if (form == Form.BATCHED) {
      request.type.fill(request.buffer, handle, size);
      return LaneStatus.OK;
    }
    devices.attachThread();
    if (form == Form.EAGER) {
      return requests.posted(request, receive, copyBody(request, receive, handle));
    }
    if (receive.isOnDevice() && from instanceof UcxLane lane) {
      lane.staging.beforeReceiving(request, receive);
    }
    boolean isLong = size > ProgressMarks.LEAST_SPACING;
    boolean unseen = isLong && !request.type.equals(BufferType.HOST);
    if (isLong && !unseen) {
      request.marks.plant(request.buffer, size);
    }
    if (rdma != null && (!sendersAreKnown || (from instanceof UcxLane lane && lane.isOnRdma()))) {
      request.use(rdma.forReceive(receive.memory(), request.buffer, size));
    }
    long result =
        form == Form.TAGGED
            ? worker.receiveTagged(
                handle, request.buffer, request.count, request.type, request.slot)
            : worker.fetchBody(handle, request.buffer, request.count, request.type, request.slot);
    int status = requests.posted(request, receive, result);
    return unseen && status == LaneStatus.PENDING ? LaneStatus.PENDING_UNSEEN : status;
  }

  @Override
  public void drop(Form form, long handle) {
    if (form == Form.TAGGED) {
      // UCX has no way to drop a tag message but to receive it into nothing.
      UcxRequest request = requests.next();
      long result = worker.receiveTagged(handle, 0, 0, BufferType.HOST, request.slot);
      requests.posted(request, RequestTable.UNOBSERVED, result);
    } else if (form != Form.BATCHED) {
      worker.dropBody(handle);
    }
  }

  @Override
  public boolean copyOnDevice(long from, long to, long size) {
    return devices.copy(from, to, size) == Status.OK;
  }

  @Nullable MessageSink sink() {
    return sink;
  }

  private long copyBody(UcxRequest request, Transfer receive, long body) {
    if (!receive.isOnDevice() || worker.copiesBodiesToDevices()) {
      return worker.copyBody(body, receive.size(), request.buffer, request.count, request.type);
    }
    int status = devices.copy(body, request.buffer, receive.size());
    worker.dropBody(body);
    return status;
  }
}
