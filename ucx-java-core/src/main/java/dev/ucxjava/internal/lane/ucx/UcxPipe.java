package dev.ucxjava.internal.lane.ucx;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.ByteOrder.LITTLE_ENDIAN;

import dev.ucxjava.Delivery;
import dev.ucxjava.DeviceRoute;
import dev.ucxjava.Transport;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.lane.Arrivals;
import dev.ucxjava.internal.lane.LaneStatus;
import dev.ucxjava.internal.lane.Mapping;
import dev.ucxjava.internal.lane.RemoteMemory;
import dev.ucxjava.internal.lane.Transfer;
import dev.ucxjava.internal.lane.framed.Pipe;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.memory.NeighbourMemory;
import dev.ucxjava.internal.os.Descriptors;
import dev.ucxjava.internal.os.NativeMemory;
import dev.ucxjava.internal.os.SharedSegment;
import dev.ucxjava.internal.ucx.abi.Status;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * A pipe whose bytes travel as UCX active messages, each of which starts with the receiver's
 * channel and a number. UCX holds at most one of them at a time, and the receiver keeps nothing of
 * UCX's.
 */
public final class UcxPipe implements Pipe {
  /** Hears how the pipe's trial goes. It is called from inside UCX. */
  public interface Trial {
    void peerHeard();

    void failed(String reason);
  }

  static final int SEQUENCE_BITS = 16;

  private static final int SEQUENCE_MASK = (1 << SEQUENCE_BITS) - 1;
  private static final int TICKET_FIELDS = 4 * Long.BYTES;

  /** Under this, a device's message costs less to copy than to announce. */
  private static final long SMALLEST_FROM_DEVICE = 32 << 10;

  /** Far more than a peer's credit allows it. */
  private static final int MOST_ANNOUNCED = 1 << 16;

  // The places of the prefixes, which UCX reads for as long as it holds their messages.
  private static final long CHUNK_PREFIX = 0;
  private static final long BODY_PREFIX = Long.BYTES;
  private static final long PROBE_PREFIX = 2 * Long.BYTES;

  final long channel;

  private final Hub hub;
  private final HubLink link;
  private final Ends lane;
  private final Executor later;
  private final int chunkSize;

  /** What UCX's TCP may open, until the trial is over. */
  private final Descriptors.@Nullable Promise sockets;

  private final long smallestRendezvous;

  /** Each transfer that UCX holds leads to this pipe, and so keeps them. */
  private final MemorySegment prefixMemory = Arena.ofAuto().allocate(JAVA_LONG, 3);

  private final long prefixes = prefixMemory.address();
  private final Chunk chunk = new Chunk();
  private final ArrayDeque<Rendezvous> announced = new ArrayDeque<>(0);
  private @Nullable Trial trial;
  private @Nullable UcxLane endpoint;
  private List<Transport> transports = List.of();
  private long peerPrefix;
  private long chunksPosted;
  private long chunksReceived;
  private boolean closed;

  UcxPipe(Hub hub, long peer, Ends lane, Trial trial, long rendezvousThreshold, Executor later) {
    this.sockets = hub.kind == LaneKind.UCX_TCP ? SetUps.promiseSockets() : null;
    this.hub = hub;
    this.link = hub.linkTo(peer);
    this.lane = lane;
    this.trial = trial;
    this.later = later;
    // What fits one segment of the transport, beside UCX's header and ours.
    this.chunkSize =
        switch (hub.kind) {
          case SHARED_MEMORY -> (32 << 10) - 64;
          case UCX_TCP -> (64 << 10) - 256;
          default -> 8000;
        };
    this.smallestRendezvous = Math.min(rendezvousThreshold, isLocal() ? Long.MAX_VALUE : 64 << 10);
    this.channel = hub.add(this);
    link.add(this);
  }

  /** What the peer's {@link #connect} needs. */
  public byte[] ticket() {
    byte[] whereabouts = hub.whereabouts();
    return ByteBuffer.allocate(TICKET_FIELDS + whereabouts.length)
        .order(LITTLE_ENDIAN)
        .putLong(hub.number)
        .putLong(link.peerHub())
        .putLong(link.ordinal())
        .putLong(channel)
        .put(whereabouts)
        .array();
  }

  /** Connects to the peer's pipe, and sends it the empty chunk that starts the trial. */
  public void connect(ByteBuffer ticket) {
    long peerHub = ticket.getLong();
    boolean countsForThisHub = ticket.getLong() == hub.number;
    long ordinal = ticket.getLong();
    peerPrefix = ticket.getLong() << SEQUENCE_BITS;
    byte[] address = hub.addressOf(peerHub, ticket);
    UcxLane made = link.connect(peerHub, address, countsForThisHub ? Math.max(0, ordinal) : 0);
    endpoint = made;
    NativeMemory.putLong(prefixes + BODY_PREFIX, peerPrefix);
    NativeMemory.putLong(prefixes + PROBE_PREFIX, peerPrefix);
    chunksPosted++;
    Chunk probe = new Chunk();
    int status =
        made.sendUntraced(probe, Hub.CHUNK, prefixes + PROBE_PREFIX, Long.BYTES, Delivery.EAGER);
    if (!LaneStatus.isPending(status)) {
      probe.completed(status);
    }
  }

  /** Whether it is connected, and has had the peer's empty chunk. */
  public boolean hasHeardPeer() {
    return endpoint != null && chunksReceived > 0;
  }

  /** Ends the trial, so that a failure is now the lane's. */
  public void pass() {
    trial = null;
    releaseSockets();
    transports = endpoint().transports();
  }

  public long chunksPosted() {
    return chunksPosted;
  }

  public long chunksReceived() {
    return chunksReceived;
  }

  @Override
  public int chunkSize() {
    return chunkSize;
  }

  /** On a network UCX might register the memory that it is given. */
  @Override
  public long largestCopy() {
    return isLocal() ? 2048 : Long.MAX_VALUE;
  }

  @Override
  public boolean mayKeepBytes() {
    return true;
  }

  @Override
  public boolean tryWrite(long address, long size) {
    UcxLane to = endpoint();
    NativeMemory.putLong(prefixes + CHUNK_PREFIX, nextPrefix());
    if (to.isUsable()
        && to.trySendUntraced(Hub.CHUNK, prefixes + CHUNK_PREFIX, Long.BYTES, address, size)) {
      chunksPosted++;
      return true;
    }
    return false;
  }

  /** With 8 bytes, the message so fits the cache line that the peer is watching. */
  @Override
  public boolean tryWriteTagged(long tag, long address, long size) {
    UcxLane to = endpoint();
    long start = address - 2 * Long.BYTES;
    NativeMemory.putLong(start, nextPrefix());
    NativeMemory.putLong(start + Long.BYTES, tag);
    if (to.isUsable() && to.trySendUntraced(Hub.TAGGED, 0, 0, start, 2 * Long.BYTES + size)) {
      chunksPosted++;
      return true;
    }
    return false;
  }

  @Override
  public long write(long address, long size, @Nullable MemoryOwner memory, boolean more) {
    UcxLane to = endpoint();
    if (!to.isUsable()) {
      return 0;
    }
    NativeMemory.putLong(prefixes + CHUNK_PREFIX, nextPrefix());
    chunksPosted++;
    chunk.cover(address, Math.min(size, chunkSize));
    int status =
        to.sendUntraced(chunk, Hub.CHUNK, prefixes + CHUNK_PREFIX, Long.BYTES, Delivery.EAGER);
    if (status == LaneStatus.OK) {
      return chunk.size();
    }
    if (LaneStatus.isPending(status)) {
      chunk.retained = memory != null && memory.tryRetain() ? memory : null;
      return UNDER_WAY;
    }
    broke(status, null);
    return 0;
  }

  @Override
  public boolean prefersRendezvous(long size, boolean onDevice) {
    if (!onDevice) {
      return size >= Math.max(1, smallestRendezvous);
    }
    return size >= Math.clamp(smallestRendezvous, 1, SMALLEST_FROM_DEVICE)
        && hub.context.handle.movesCudaMemory()
        && (!isLocal() || transports.stream().anyMatch(each -> each.name().equals("cuda_ipc")));
  }

  @Override
  public int startRendezvous(Transfer send) {
    UcxLane to = endpoint();
    return to.isUsable()
        ? to.sendUntraced(send, Hub.BODY, prefixes + BODY_PREFIX, Long.BYTES, Delivery.RENDEZVOUS)
        : UcxStatus.CONNECTION_RESET.code();
  }

  @Override
  public @Nullable Rendezvous takeRendezvous() {
    return announced.poll();
  }

  @Override
  public @Nullable NeighbourMemory neighbour() {
    return hub.neighbour;
  }

  @Override
  public byte[] keyTo(Mapping mapping) {
    if (mapping instanceof DeviceMapping onDevice) {
      return isLocal() ? onDevice.grantToNeighbour() : new byte[0];
    }
    ManagedMapping region = (ManagedMapping) mapping;
    if (isLocal() && region.segment() != null) {
      return ByteBuffer.allocate(Integer.BYTES)
          .order(LITTLE_ENDIAN)
          .putInt(region.segment().id())
          .array();
    }
    return hub.kind == LaneKind.RDMA && region.onRdma() != null
        ? region.onRdma().key()
        : new byte[0];
  }

  @Override
  public @Nullable RemoteMemory reach(byte[] key, long address, long size) {
    if (isLocal() && key.length == Integer.BYTES) {
      SharedSegment segment =
          SharedSegment.attach(ByteBuffer.wrap(key).order(LITTLE_ENDIAN).getInt(), size);
      return segment == null ? null : new AttachedMemory(segment);
    }
    boolean direct =
        hub.kind == LaneKind.RDMA && endpoint().isUsable() && endpoint().hasRemoteAccess();
    return direct ? endpoint().reach(key, address, size, 0) : null;
  }

  @Override
  public @Nullable PeerDevice reachDevice(byte[] key, long address, long size) {
    return isLocal() && key.length > Integer.BYTES && hub.context.handle.movesCudaMemory()
        ? NeighbourDevice.of(hub, endpoint(), key, address, size)
        : null;
  }

  @Override
  public boolean hasRunDry() {
    return hub.wasIdle();
  }

  /** An adapter takes the peer's writes until the endpoint that all pipes share is closed. */
  @Override
  public boolean letsWritesOutlive() {
    return hub.kind == LaneKind.RDMA
        && (!endpoint().isClosed() || hub.context.rdma.anyConnectionless());
  }

  @Override
  public Optional<DeviceRoute> deviceRoute() {
    return endpoint().deviceRoute();
  }

  @Override
  public List<Transport> transports() {
    return transports;
  }

  @Override
  public void close() {
    if (!closed) {
      closed = true;
      releaseSockets();
      announced.forEach(Rendezvous::drop);
      announced.clear();
      hub.remove(channel);
      link.remove(this);
    }
  }

  @Override
  public String toString() {
    return lane.toString();
  }

  @SuppressWarnings("ReferenceEquality")
  boolean uses(@Nullable UcxLane candidate) {
    return candidate != null && endpoint == candidate;
  }

  boolean isBehind() {
    return lane.isBehind();
  }

  void chunkArrived(long prefix, long address, long size, boolean tagged) {
    if ((prefix & SEQUENCE_MASK) != (chunksReceived & SEQUENCE_MASK)) {
      // No later chunk has the number that is due, for as long as the connection can last.
      broke(UcxStatus.IO_ERROR.code(), "UCX lost or reordered a message");
    } else if (chunksReceived++ > 0) {
      try {
        if (tagged) {
          lane.receivedTagged(address, size);
        } else {
          lane.received(address, size);
        }
      } catch (RuntimeException | LinkageError | StackOverflowError e) {
        broke(UcxStatus.OTHER.code(), "a message could not be read: " + e);
        throw e;
      }
    } else if (trial != null) {
      trial.peerHeard();
    }
  }

  void bodyAnnounced(long descriptor, long size) {
    announced.add(new Announced(descriptor, size));
    if (announced.size() > MOST_ANNOUNCED) {
      broke(UcxStatus.EXCEEDS_LIMIT.code(), "it announces bodies that it sends no messages for");
    }
  }

  void broke(int status, @Nullable String reason) {
    if (closed) {
      return;
    }
    if (trial != null) {
      trial.failed(reason != null ? reason : Status.describe(status) + LaneStatus.hintFor(status));
    } else {
      lane.broke(status, reason);
    }
  }

  private void releaseSockets() {
    if (sockets != null) {
      sockets.release();
    }
  }

  private boolean isLocal() {
    return hub.kind == LaneKind.SHARED_MEMORY;
  }

  private long nextPrefix() {
    return peerPrefix | (chunksPosted & SEQUENCE_MASK);
  }

  private UcxLane endpoint() {
    return Objects.requireNonNull(endpoint);
  }

  private final class Chunk extends Transfer {
    @Nullable MemoryOwner retained;

    void cover(long start, long length) {
      address = start;
      size = length;
    }

    @Override
    public void completed(int status) {
      if (retained != null) {
        retained.release(later);
        retained = null;
      }
      if (status != LaneStatus.OK) {
        broke(status, null);
      } else if (!closed && size > 0) {
        lane.written(size);
      }
    }
  }

  /** UCX's descriptor of a body that is still with the peer. */
  private final class Announced implements Rendezvous {
    private final long descriptor;
    private final long size;

    Announced(long descriptor, long size) {
      this.descriptor = descriptor;
      this.size = size;
    }

    @Override
    public long size() {
      return size;
    }

    @Override
    public int fetch(Transfer receive) {
      if (hub.context.devices.isOnDevice(receive) && !hub.context.handle.movesCudaMemory()) {
        drop();
        return UcxStatus.INVALID_ADDRESS.code();
      }
      return hub.network.arrivals().fetch(receive, Arrivals.Form.RENDEZVOUS, descriptor, endpoint);
    }

    /** A neighbour's hub may be gone by now, and its descriptors with it. */
    @Override
    public void drop() {
      if (!hub.network.isAbandoned()) {
        hub.network.arrivals().drop(Arrivals.Form.RENDEZVOUS, descriptor);
      }
    }
  }
}
