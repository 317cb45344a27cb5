package dev.ucxjava.internal.engine;

import dev.ucxjava.EndpointClosedException;
import dev.ucxjava.Traffic;
import dev.ucxjava.UcxVersion;
import dev.ucxjava.Wire;
import dev.ucxjava.WorkerStats;
import dev.ucxjava.internal.health.Slowdowns;
import dev.ucxjava.internal.log.Log;
import dev.ucxjava.internal.memory.Handovers;
import dev.ucxjava.internal.memory.Payloads;
import dev.ucxjava.internal.ucx.RdmaTransports;
import dev.ucxjava.internal.ucx.UcpConnectionRequest;
import dev.ucxjava.internal.ucx.UcpWorker;
import dev.ucxjava.internal.ucx.WorkerCallbacks;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A UCP worker and all that we keep beside it, moved forward by one non-blocking {@link #step()}.
 * It has no thread and no lock, runs no user code, and is for one thread at a time.
 */
public final class Engine {
  /** How often deadlines and heartbeats are looked at, and so the longest that a driver sleeps. */
  public static final int TICK_MILLIS = 50;

  static final long NEVER = Long.MAX_VALUE;

  private static final long TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(TICK_MILLIS);
  private static final long SLOW_POLLING_NANOS = TimeUnit.MILLISECONDS.toNanos(5);
  private static final int STEPS_PER_CLOCK_READING = 32;

  /** Steps without a whole message, in one tick, that show a large one to be coming in. */
  private static final int STREAMING_STEPS = 4;

  public final Sender sender = new Sender(this);
  public final Mailbox mailbox = new Mailbox(this);
  public final Connections connections = new Connections(this);
  public final Closer closer = new Closer(this);
  public final FrameLists frames = new FrameLists(this);
  public final AddressBook addresses = new AddressBook(this);
  public final Exports exports = new Exports(this);
  public final Attachments attachments = new Attachments(this);
  public final Receiver receiver;
  public final Streams streams;
  public final Protocol protocol;
  public final Limits limits;
  public final Payloads payloads;

  final Host host;
  final Settings settings;
  final boolean managed;
  final long maxMessageSize;
  final long sendQueueLimit;
  final UcxVersion version;
  final boolean hasOldProtocols;

  /** We copy out of a batch ourselves, and only UCX can tell whether lent memory is a device's. */
  final boolean takesBatches;

  final BatchReader batches = new BatchReader(this);
  final UcpWorker worker;
  final RequestTable requests;
  final QueueRepair queueRepair;
  final Devices devices;
  final Slowdowns slowdowns;
  final RdmaTransports rdma;
  final Handovers handovers;
  final DeviceRoutes deviceRoutes;
  final Chain<Operation> unboundOperations = new Chain<>();
  final Map<Integer, Acceptor> acceptors = new HashMap<>();

  /** Nanoseconds since the engine was made, as of the last tick. */
  long now;

  private final long epoch = System.nanoTime();
  private final Report report = new Report(this);
  private final Chain<Inbound> recorded = new Chain<>();
  private int nextAcceptor;
  private int stepsUntilClock;
  private long lastClockReading;
  private int partialSteps;
  private boolean stepsAreRare;
  private boolean knocked;
  private boolean stepRequested;
  private boolean closed;
  private long messagesArrived;
  private long bytesArrived;
  private long messagesSentByEnded;
  private long bytesSentByEnded;

  Engine(Domain domain, Settings settings, Host host) {
    this.host = host;
    this.settings = settings;
    this.managed = settings.wire() == Wire.MANAGED;
    this.maxMessageSize = settings.maxMessageSize();
    this.sendQueueLimit = settings.sendQueueLimit();
    this.payloads = domain.payloads();
    this.version = domain.version();
    this.hasOldProtocols = domain.hasOldProtocols();
    this.takesBatches = domain.context.movesOnlyHostMemory();
    this.devices = domain.devices;
    this.slowdowns = domain.slowdowns;
    this.rdma = domain.rdma;
    this.handovers = domain.handovers;
    this.deviceRoutes = new DeviceRoutes(this, devices.protocolSettings());
    this.worker = UcpWorker.create(domain.context, WireFormat.CLIENT_ID, new Callbacks());
    this.requests = new RequestTable(worker);
    this.queueRepair = new QueueRepair(version);
    this.receiver = new Receiver(this, worker, mailbox, managed);
    this.streams = new Streams(this);
    this.protocol = new Protocol(this, settings.receiveWindow());
    this.limits = new Limits(managed, domain.usesIpv6(), worker.maxHeaderSize());
    if (managed) {
      worker.acceptMessages(WireFormat.MESSAGE_ID);
    }
  }

  /** Does what can be done without waiting, and returns whether there was anything. */
  public boolean step() {
    if (closed) {
      return false;
    }
    devices.attachThread();
    boolean progressed = !batches.isReading() && worker.progress();
    boolean arrived = (batches.isReading() || !recorded.isEmpty()) && readRecorded();
    arrived |= !batches.isReading() && receiver.drain();
    arrived |= !managed && streams.drain();
    boolean worked = requests.drain() || arrived;
    if (progressed && !worked) {
      partialSteps++;
    }
    worked |= progressed;
    if (stepRequested || (worked && closer.anyClosing()) || connections.anyLost()) {
      tendConnections(worked);
      worked = true;
    }
    if (--stepsUntilClock <= 0) {
      worked |= readClock();
    }
    return worked;
  }

  /** Has the next step read the clock. For a driver whose steps may have become rare. */
  public void expectDelay() {
    stepsUntilClock = 0;
  }

  /** Whether something was started since the last step that needs further steps. */
  public boolean awaitsProgress() {
    return stepRequested
        || batches.isReading()
        || requests.awaitsProgress()
        || connections.anyLost();
  }

  /** Whether UCX is busy with an operation, which a little patience is likely to see end. */
  public boolean isTransferring() {
    return requests.size() > 0;
  }

  /** How many operations UCX has been busy with. The count wraps. */
  public int transfersStarted() {
    return requests.added;
  }

  /**
   * Prepares to sleep after a step that found nothing. Returns false if there is work after all.
   */
  public boolean arm() {
    expectDelay();
    worker.tcp().pollNext();
    return !closed && !awaitsProgress() && worker.events().arm();
  }

  /** Sleeps after {@link #arm()}, at most a tick. Other threads may use the engine meanwhile. */
  public void sleep(int millis) {
    worker.events().await(Math.min(millis, TICK_MILLIS));
  }

  /** Ends the current or next {@link #sleep}. For any thread. */
  public void wake() {
    worker.events().signal();
  }

  /** Listens; each accepted connection starts out with that attachment. */
  public Acceptor listen(
      InetSocketAddress address, Acceptor.@Nullable Gate gate, Object attachment) {
    limits.checkAddress(address);
    Acceptor acceptor = new Acceptor(this, ++nextAcceptor, address, gate, attachment);
    acceptors.put(nextAcceptor, acceptor);
    return acceptor;
  }

  public String dump() {
    readClock();
    return report.dump();
  }

  public WorkerStats stats() {
    long messagesSent = messagesSentByEnded;
    long bytesSent = bytesSentByEnded;
    for (Connection connection : connections.all()) {
      messagesSent += connection.messagesSent;
      bytesSent += connection.bytesSent;
    }
    return new WorkerStats(
        connections.size(),
        report.pendingOperations().size(),
        requests.size(),
        mailbox.held.size(),
        new Traffic(messagesSent, bytesSent, messagesArrived, bytesArrived),
        payloads.bytesCopied(),
        payloads.pool().bytesInUse());
  }

  public boolean isClosed() {
    return closed;
  }

  /** Stops listening, and starts to close every connection in order. */
  public void beginClose() {
    List.copyOf(acceptors.values()).forEach(Acceptor::close);
    addresses.stopAccepting();
    connections.all().forEach(closer::close);
  }

  /** Aborts what is left, ends every operation and destroys the worker. */
  public void destroy() {
    if (closed) {
      return;
    }
    beginClose();
    connections.all().forEach(closer::abort);
    EndpointClosedException failure = new EndpointClosedException("the worker was closed");
    for (Operation operation : unboundOperations.toList()) {
      if (operation.stage() == Operation.Stage.WAITING) {
        operation.finish(failure);
      }
    }
    // UCX ends the requests of a cut connection in its next steps.
    runDry();
    if (!acceptors.isEmpty()) {
      // A client whose request it has only just read must be rejected, or its socket stays open.
      worker.awaitBackgroundThread();
      runDry();
    }
    mailbox.close();
    requests.drain();
    closed = true;
    Runnable releaseMemory = requests.abandonAll(failure);
    attachments.close();
    worker.destroy();
    exports.workerDestroyed();
    releaseMemory.run();
    sender.close();
    receiver.close();
    streams.close();
  }

  /** Has the next step look at the connections even if UCX reports nothing. */
  void requestStep() {
    stepRequested = true;
  }

  /**
   * Called after closing a socket. Before 1.22, UCX keeps its late events until the next progress
   * call, and aborts if another socket has its number by then.
   */
  void dropLateEvents() {
    if (!version.atLeast(1, 22) && !closed) {
      worker.progress();
      requestStep();
    }
  }

  /** The value that {@link #now} will have after that long. */
  long after(Duration duration) {
    return elapsed() + duration.toNanos();
  }

  void countArrival(@Nullable Connection sender, long size) {
    messagesArrived++;
    bytesArrived += size;
    if (sender != null) {
      sender.messagesArrived++;
      sender.bytesArrived += size;
    }
  }

  void countEnded(Connection connection) {
    messagesSentByEnded += connection.messagesSent;
    bytesSentByEnded += connection.bytesSent;
  }

  String describeTag(long tag) {
    return managed && WireFormat.isInternal(tag)
        ? WireFormat.describeInternal(tag)
        : "with tag 0x" + Long.toHexString(tag);
  }

  /** Steps until two in a row are idle, as UCX may read a client's request at the end of one. */
  private void runDry() {
    long deadline = after(Connections.GRACE);
    int idleSteps = 0;
    while ((idleSteps < 2 || requests.anyAwaited()) && elapsed() < deadline) {
      idleSteps = step() ? 0 : idleSteps + 1;
    }
  }

  private boolean readRecorded() {
    batches.read(stepsAreRare);
    for (Inbound message = recorded.first();
        message != null && !batches.isReading();
        message = recorded.first()) {
      message.heldNode.unlink();
      protocol.arrived(message);
      if (stepsAreRare) {
        // Heartbeats would wait too long behind batches that are read in shares.
        batches.read(true);
      }
    }
    return true;
  }

  private void tendConnections(boolean worked) {
    stepRequested = false;
    if (knocked) {
      knocked = false;
      List.copyOf(acceptors.values()).forEach(Acceptor::screen);
    }
    attachments.advance();
    closer.advance();
    if (connections.anyLost()) {
      connections.endLost(!worked);
    }
  }

  /** Reads the clock, which is too dear for every step of a fast loop, and ticks if it is time. */
  private boolean readClock() {
    long reading = elapsed();
    stepsAreRare = reading - lastClockReading > SLOW_POLLING_NANOS;
    stepsUntilClock = stepsAreRare ? 1 : STEPS_PER_CLOCK_READING;
    lastClockReading = reading;
    worker.tcp().timeIs(reading);
    if (closed || reading - now < TICK_NANOS / 2) {
      return false;
    }
    // A pause of this process says nothing about its peers, so it counts only in part.
    long elapsed = Math.min(reading - now, settings.peerTimeout().toNanos() / 4);
    long previousTick = now;
    now = reading;
    requests.tick(now);
    connections.tick(elapsed, partialSteps >= STREAMING_STEPS);
    partialSteps = 0;
    exports.tick();
    attachments.tick();
    // A close may have waited for an operation that has since been withdrawn or abandoned.
    stepRequested |= closer.anyClosing();
    queueRepair.tick();
    report.warnOfStalls(previousTick);
    payloads.pool().trim(epoch + now);
    return awaitsProgress();
  }

  private long elapsed() {
    return System.nanoTime() - epoch;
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
      boolean kept = !closed && (rendezvous || size > 0);
      Inbound.Form form = rendezvous ? Inbound.Form.RENDEZVOUS : Inbound.Form.EAGER;
      Inbound message = mailbox.blank(form, kept ? data : 0, id, size);
      message.readHeader(memory, headerOffset, headerSize);
      message.replyEndpoint = replyEndpoint;
      recorded.add(message.heldNode);
      return kept;
    }

    @Override
    public void endpointFailed(long endpoint, int status) {
      Connection connection = connections.withHandle(endpoint);
      if (connection != null) {
        connections.markLost(connection, status);
      }
    }

    @Override
    public void connectionRequested(int listener, UcpConnectionRequest request) {
      Acceptor acceptor = acceptors.get(listener);
      if (acceptor != null) {
        acceptor.knocked(request);
        knocked = true;
        requestStep();
      }
    }

    @Override
    public void callbackFailed(Throwable failure) {
      Log.error("An event from UCX was lost", failure);
    }
  }
}
