package dev.ucxjava.bench.side;

import dev.ucxjava.cli.Failure;
import dev.ucxjava.internal.loader.UcxLibrary;
import dev.ucxjava.internal.ucx.Lanes;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Base64;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.openucx.jucx.ucp.UcpAmData;
import org.openucx.jucx.ucp.UcpConstants;
import org.openucx.jucx.ucp.UcpContext;
import org.openucx.jucx.ucp.UcpEndpoint;
import org.openucx.jucx.ucp.UcpEndpointParams;
import org.openucx.jucx.ucp.UcpParams;
import org.openucx.jucx.ucp.UcpRequest;
import org.openucx.jucx.ucp.UcpWorker;
import org.openucx.jucx.ucp.UcpWorkerParams;
import org.openucx.jucx.ucs.UcsConstants;

/**
 * UCX's own JNI binding at its fastest: one spinning thread, raw addresses and no callback objects.
 * Its handles last as long as the process.
 */
final class JucxSide extends PolledSide {
  private static final long EXACT = -1;

  private final boolean tagged;
  private final boolean detectFailure;
  private final UcpWorker worker;
  private final ArrayDeque<UcpRequest> sends = new ArrayDeque<>();
  private final ArrayDeque<UcpRequest> receives = new ArrayDeque<>();
  private NativeBuffers buffers = new NativeBuffers(0);
  private @Nullable UcpEndpoint endpoint;

  /** Active messages that are awaited; negative if they came first. */
  private int expected;

  JucxSide(Workload workload) {
    super(workload);
    tagged = workload.api() == Workload.Api.TAG;
    detectFailure = workload.detectFailure();
    // JUCX's library then binds to this UCX, which is the one that every contender uses.
    UcxLibrary.load();
    UcpParams features = new UcpParams();
    worker =
        new UcpContext(tagged ? features.requestTagFeature() : features.requestAmFeature())
            .newWorker(new UcpWorkerParams());
    if (!tagged) {
      worker.setAmRecvHandler(
          ID, (_, _, data, _) -> take(data), UcpConstants.UCP_AM_FLAG_WHOLE_MSG);
    }
  }

  @Override
  public String offer() {
    ByteBuffer address = worker.getAddress();
    byte[] bytes = new byte[address.remaining()];
    address.get(bytes);
    return Base64.getEncoder().encodeToString(bytes);
  }

  @Override
  public void connect(String offer) {
    byte[] address = Base64.getDecoder().decode(offer);
    UcpEndpointParams parameters =
        new UcpEndpointParams()
            .setUcpAddress(ByteBuffer.allocateDirect(address.length).put(address).flip());
    endpoint =
        worker.newEndpoint(detectFailure ? parameters.setPeerErrorHandlingMode() : parameters);
  }

  @Override
  public String transport() {
    return Transports.describe(Lanes.of(endpoint().getNativeId()));
  }

  @Override
  public void prepare(long size) {
    buffers.close();
    buffers = new NativeBuffers(size);
  }

  @Override
  MemorySegment out() {
    return buffers.out;
  }

  @Override
  MemorySegment in() {
    return buffers.in;
  }

  @Override
  void postSend() {
    long out = buffers.out.address();
    sends.add(
        tagged
            ? endpoint().sendTaggedNonBlocking(out, buffers.size, TAG, null)
            : endpoint().sendAmNonBlocking(ID, 0, 0, out, buffers.size, 0, null));
  }

  @Override
  void postReceive() {
    if (tagged) {
      receives.add(
          worker.recvTaggedNonBlocking(buffers.in.address(), buffers.size, TAG, EXACT, null));
    } else {
      expected++;
    }
  }

  @Override
  void awaitSends(int unfinished) {
    await(sends, unfinished);
  }

  @Override
  void awaitReceives(int unfinished) {
    while (expected > unfinished) {
      progress();
    }
    await(receives, unfinished);
  }

  @Override
  public void check() {
    buffers.check();
  }

  @Override
  public void close() {
    buffers.close();
  }

  private int take(UcpAmData data) {
    expected--;
    if (!data.isDataValid()) {
      receives.add(data.receive(buffers.in.address(), null));
      return UcsConstants.STATUS.UCS_INPROGRESS;
    }
    buffers.in.copyFrom(
        MemorySegment.ofAddress(data.getDataAddress()).reinterpret(data.getLength()));
    return UcsConstants.STATUS.UCS_OK;
  }

  private void await(ArrayDeque<UcpRequest> requests, int unfinished) {
    while (requests.size() > unfinished) {
      UcpRequest oldest = requests.remove();
      while (!oldest.isCompleted()) {
        progress();
      }
      if (oldest.getStatus() != UcsConstants.STATUS.UCS_OK) {
        throw Failure.failed("a JUCX request ended with status " + oldest.getStatus());
      }
    }
  }

  private void progress() {
    try {
      worker.progress();
    } catch (Exception e) {
      throw Failure.of(e);
    }
  }

  private UcpEndpoint endpoint() {
    return Objects.requireNonNull(endpoint);
  }
}
