package dev.ucxjava.internal.lane.socket;

import dev.ucxjava.UcxException;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.lane.Arrivals;
import dev.ucxjava.internal.lane.Lane;
import dev.ucxjava.internal.lane.ManagedNetwork;
import dev.ucxjava.internal.lane.Mapping;
import dev.ucxjava.internal.lane.Port;
import dev.ucxjava.internal.lane.framed.Framing;
import dev.ucxjava.internal.lane.framed.LoopLane;
import dev.ucxjava.internal.lane.ucx.Hubs;
import dev.ucxjava.internal.lane.ucx.UcxContexts;
import dev.ucxjava.internal.os.Epoll;
import dev.ucxjava.internal.os.NativeMemory;
import dev.ucxjava.internal.os.SocketAddresses;
import dev.ucxjava.internal.os.TcpSocket;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The managed wire's network: sockets, and the UCP workers that carry their data where they can.
 */
public final class SocketNetwork implements ManagedNetwork {
  /** How often a spinning step looks at the sockets, while none of them carries data. */
  private static final long QUIET_POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

  private final UcxContexts contexts;
  private final Epoll epoll = new Epoll();
  private final Framing framing;
  private final Hubs hubs;
  private final Secret secret;
  private final Duration connectTimeout;
  private final Introduction introduction;
  private final List<SocketPort> ports = new ArrayList<>();
  private final Set<SocketLane> opening = new LinkedHashSet<>();
  private final Set<SocketLane> carryingData = new HashSet<>();
  private final ArrayDeque<Runnable> due = new ArrayDeque<>();
  private long readBuffer;
  private long now;
  private long lastPoll;
  private boolean pollDue;

  /** Whether some socket is in the middle of an exchange, so that each step has to look. */
  private boolean socketsAreBusy;

  /** The only such socket, if it carries data. Reading it at once spares the call that asks. */
  private @Nullable SocketLane sole;

  public SocketNetwork(UcxContexts contexts, Terms terms, Executor later) {
    this.contexts = contexts;
    this.framing = contexts.newFraming();
    try {
      this.hubs = contexts.newHubs(epoll, later);
    } catch (RuntimeException | Error e) {
      epoll.close();
      throw e;
    }
    this.secret = new Secret(terms.secret());
    this.connectTimeout = terms.connectTimeout();
    long number = ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE);
    this.introduction =
        Introduction.of(number, contexts.version(), hubs.kinds(), terms.requireUcx());
  }

  @Override
  public void deliverTo(Sink sink) {
    framing.deliverTo(sink);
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
    return contexts.managedMappings();
  }

  @Override
  public long number() {
    return introduction.number();
  }

  @Override
  public Lane connect(InetSocketAddress address, @Nullable InetSocketAddress from) {
    SocketAddresses.requireResolved(address);
    if (from != null) {
      SocketAddresses.requireResolved(from);
    }
    SocketLane lane = new SocketLane(this, framing, epoll, address);
    lane.dial(List.of(address), from, secret);
    return lane;
  }

  @Override
  public Lane connect(byte[] address) {
    PublishedAddress peer = PublishedAddress.decode(address);
    if (peer.places().isEmpty()) {
      throw new UcxException("its host has no IP address", UcxStatus.UNREACHABLE);
    }
    SocketLane lane = new SocketLane(this, framing, epoll, null);
    lane.dial(peer.placesToTry(), null, secret.with(peer.key()));
    return lane;
  }

  @Override
  public Lane loop() {
    return new LoopLane(framing, due::add);
  }

  @Override
  public Port listen(InetSocketAddress address, Consumer<Port.Client> onClient) {
    SocketAddresses.requireResolved(address);
    return open(List.of(TcpSocket.listen(address)), secret, false, onClient);
  }

  @Override
  public Published publish(Consumer<Port.Client> onClient) {
    PublishedAddress.Opened opened = PublishedAddress.open(contexts.namedDevices());
    return new Published(
        open(opened.sockets(), secret.with(opened.address().key()), true, onClient),
        opened.address().encode());
  }

  @Override
  public Lane accept(Port.Client client) {
    Visitor visitor = (Visitor) client;
    SocketLane lane =
        new SocketLane(this, framing, epoll, visitor.cameByAddress() ? null : visitor.address());
    lane.accept(visitor);
    return lane;
  }

  /** The dial of the one with the lower number lasts. */
  @Override
  public boolean settleCrossing(Lane dialled, Port.Client client) {
    Visitor visitor = (Visitor) client;
    // A client may claim this worker's own number, whose lane is a loop.
    if (!(dialled instanceof SocketLane lane) || !lane.isDialling()) {
      return false;
    }
    if (number() < visitor.number()) {
      visitor.refuse(RecordSocket.RecordType.CROSSED);
    } else {
      lane.accept(visitor);
    }
    return true;
  }

  @Override
  public boolean progress(boolean all) {
    boolean worked = framing.catchUp(all);
    worked |= hubs.progress();
    if (sole != null && !pollDue) {
      worked |= sole.readNow();
    } else if (socketsAreBusy || pollDue) {
      // What one look has found is often followed by more.
      boolean found = epoll.dispatch();
      pollDue = found && sole == null;
      worked |= found;
    }
    for (int left = due.size(); left > 0; left--) {
      due.remove().run();
      worked = true;
    }
    return worked;
  }

  @Override
  public boolean completeTransfers() {
    // The end of a chunk lets its lane go on, which may end further transfers.
    boolean any = hubs.completeTransfers();
    return framing.completeTransfers() || any;
  }

  @Override
  public boolean awaitsProgress() {
    return framing.awaitsProgress() || !due.isEmpty() || hubs.awaitsProgress();
  }

  @Override
  public int transfersInFlight() {
    return framing.transfersInFlight() + hubs.transfersInFlight();
  }

  @Override
  public int transfersStarted() {
    return framing.transfersStarted() + hubs.transfersStarted();
  }

  @Override
  public boolean isAnyAwaited() {
    return hubs.isAnyAwaited();
  }

  @Override
  public void timeIs(long time) {
    now = time;
    if (time - lastPoll >= QUIET_POLL_NANOS) {
      lastPoll = time;
      pollDue = true;
    }
  }

  @Override
  public void tick() {
    hubs.tick();
    framing.tick();
    for (int i = ports.size() - 1; i >= 0; i--) {
      if (ports.get(i).isClosed()) {
        ports.remove(i);
      } else {
        ports.get(i).tick(now);
      }
    }
    if (!opening.isEmpty()) {
      List.copyOf(opening).forEach(lane -> lane.tick(now));
    }
  }

  @Override
  public boolean arm() {
    pollDue = true;
    return !epoll.takeAlarm() && hubs.arm();
  }

  @Override
  public void sleep(int millis) {
    epoll.sleep(millis);
  }

  @Override
  public void wake() {
    epoll.wake();
  }

  @Override
  public boolean windDown() {
    return hubs.windDown();
  }

  @Override
  public Runnable abandonTransfers(UcxException failure) {
    framing.awaitDevices();
    Runnable release = hubs.abandonTransfers(failure);
    framing.completeTransfers();
    return () -> {
      release.run();
      framing.completeTransfers();
    };
  }

  @Override
  public void destroy() {
    epoll.close();
    hubs.destroy();
    NativeMemory.free(readBuffer);
  }

  Introduction introduction() {
    return introduction;
  }

  Duration connectTimeout() {
    return connectTimeout;
  }

  Hubs hubs() {
    return hubs;
  }

  long readBuffer() {
    if (readBuffer == 0) {
      readBuffer = NativeMemory.allocateUncleared(SocketPipe.CHUNK_SIZE);
    }
    return readBuffer;
  }

  void callSoon(SocketLane lane) {
    due.add(lane::ready);
  }

  void opening(SocketLane lane) {
    opening.add(lane);
    sole = null;
    socketsAreBusy = true;
  }

  void opened(SocketLane lane, boolean carriesData) {
    if (carriesData) {
      carryingData.add(lane);
    }
    opening.remove(lane);
    socketsAreBusy = !opening.isEmpty() || !carryingData.isEmpty();
    sole = opening.isEmpty() && carryingData.size() == 1 ? carryingData.iterator().next() : null;
  }

  void closed(SocketLane lane) {
    carryingData.remove(lane);
    opened(lane, false);
  }

  private Port open(
      List<TcpSocket> sockets, Secret demanded, boolean byAddress, Consumer<Port.Client> onClient) {
    SocketPort port = new SocketPort(epoll, sockets, demanded, byAddress, connectTimeout, onClient);
    ports.add(port);
    return port;
  }
}
