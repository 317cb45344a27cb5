package dev.ucxjava.internal.lane.ucx;

import dev.ucxjava.internal.lane.Arrivals;
import dev.ucxjava.internal.lane.Lane;
import dev.ucxjava.internal.lane.LaneStatus;
import dev.ucxjava.internal.lane.Transfer;
import dev.ucxjava.internal.memory.MemoryKind;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.os.NativeMemory;
import dev.ucxjava.internal.ucx.BufferType;
import dev.ucxjava.internal.ucx.IoVectors;
import dev.ucxjava.internal.ucx.UcpWorker;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** The bodies of the messages that one UCP worker receives. */
final class UcxArrivals implements Arrivals {
  private final UcpWorker worker;
  private final RequestTable requests;
  private final Devices devices;
  private final @Nullable RdmaBuffers rdma;
  private final BitSet accepted = new BitSet();

  UcxArrivals(UcpWorker worker, RequestTable requests, UcxContext context) {
    this.worker = worker;
    this.requests = requests;
    this.devices = context.devices;
    this.rdma = context.rdma.any() ? context.rdmaBuffers : null;
  }

  @Override
  public void acceptMessages(int id) {
    if (!accepted.get(id)) {
      worker.acceptMessages(id, true);
      accepted.set(id);
    }
  }

  @Override
  public int fetch(Transfer receive, Form form, long handle, @Nullable Lane from) {
    if (handle == 0) {
      return LaneStatus.OK;
    }
    UcxRequest request = requests.next();
    long size = receive.size();
    request.aimAt(receive, size);
    devices.attachThread();
    if (form == Form.EAGER) {
      return requests.posted(request, receive, copyBody(request, receive, handle));
    }
    if (receive.isOnDevice() && from instanceof UcxLane lane) {
      lane.staging.beforeReceiving(request, receive);
    }
    if (rdma != null) {
      request.use(rdma.forReceive(receive.memory(), request.buffer, size));
    }
    long result =
        form == Form.TAGGED
            ? worker.receiveTagged(
                handle, request.buffer, request.count, request.type, request.slot)
            : worker.fetchBody(handle, request.buffer, request.count, request.type, request.slot);
    return requests.posted(request, receive, result);
  }

  @Override
  public void drop(Form form, long handle) {
    if (form == Form.TAGGED) {
      // UCX has no way to drop a tag message but to receive it into nothing.
      UcxRequest request = requests.next();
      long result = worker.receiveTagged(handle, 0, 0, BufferType.HOST, request.slot);
      requests.posted(request, RequestTable.UNOBSERVED, result);
    } else {
      worker.dropBody(handle);
    }
  }

  @Override
  public int copy(long from, Transfer receive) {
    MemoryOwner memory = receive.memory();
    if (devices.isOnDevice(receive)) {
      return devices.copyForStatus(from, receive.address(), receive.size());
    }
    if (memory == null || memory.kind() != MemoryKind.SCATTERED) {
      NativeMemory.copy(from, receive.address(), receive.size());
      return LaneStatus.OK;
    }
    for (long piece = 0, done = 0; done < receive.size(); piece++) {
      long length = Math.min(receive.size() - done, IoVectors.lengthAt(receive.address(), piece));
      NativeMemory.copy(from + done, IoVectors.bufferAt(receive.address(), piece), length);
      done += length;
    }
    return LaneStatus.OK;
  }

  @Override
  public boolean copyOnDevice(long from, long to, long size) {
    return devices.copy(from, to, size);
  }

  private long copyBody(UcxRequest request, Transfer receive, long body) {
    if (!receive.isOnDevice() || worker.copiesBodiesToDevices()) {
      return worker.copyBody(body, receive.size(), request.buffer, request.count, request.type);
    }
    int status = devices.copyForStatus(body, request.buffer, receive.size());
    worker.dropBody(body);
    return status;
  }
}
