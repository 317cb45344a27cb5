package dev.ucxjava.internal.connection;

import dev.ucxjava.EndpointClosedException;
import dev.ucxjava.Transport;
import dev.ucxjava.UcxException;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.collections.Chain;
import dev.ucxjava.internal.connection.Signals.Signal;
import dev.ucxjava.internal.lane.Lane;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One connection, from its first packet to its end. Every change of its state is a method here.
 *
 * <p>A lane's own close can lose a completed send. So the side that closes drains its sends and
 * says goodbye, the other acknowledges once it holds them all, and only then is the lane cut:
 *
 * <pre>
 * DIALLING or ACCEPTING -> OPEN -> DRAINING -> LEAVING -> CONFIRMED -> ENDED   this side closes
 *                          OPEN -> PEER_LEAVING -> PEER_CONFIRMED -> ENDED     the peer does
 * </pre>
 *
 * <p>The peer's goodbye moves a closing connection to the second line, and its acknowledgement back
 * to the first, so both may close at once. An abort, a lost lane or a deadline ends any state.
 */
public final class Connection implements Lane.User {
  /** How long the parts of a message that are already on this host get to come in. */
  public static final Duration GRACE = Duration.ofMillis(200);

  public enum State {
    DIALLING,
    ACCEPTING,
    OPEN,
    /** This side has closed, and waits for its sends to complete. */
    DRAINING,
    /** This side has said goodbye. */
    LEAVING,
    /** The peer holds all that we sent, and we wait for the rest of what it sent. */
    CONFIRMED,
    /** The peer has said goodbye, and we wait for the rest of what it sent. */
    PEER_LEAVING,
    /** We have told the peer that we hold all it sent. */
    PEER_CONFIRMED,
    ENDED
  }

  final Chain.Node<Connection> lostNode = new Chain.Node<>(this);

  private final long id;
  private final String name;
  private final Lane lane;
  private final Connections table;
  private final FlowControl flow;
  private final MassFailure massFailure = new MassFailure();
  private final Liveness liveness = new Liveness();
  private final TrafficCounter traffic = new TrafficCounter();
  private final Chain<Operation> pending = new Chain<>();
  private final List<Subscriber> subscribers = new ArrayList<>(1);

  private State state;

  /** The status with which the lane broke, or 0. What had arrived by then is still read. */
  private int lostWith;

  private @Nullable String lossReason;
  private int stepsSinceLoss;

  /** Whether the user has closed it, and so wants nothing more from it. */
  private volatile boolean released;

  private @Nullable UcxException failure;
  private long leftoversKeptUntil = Clock.NEVER;

  private final Deadline opening;
  private @Nullable Deadline closing;

  /** How many messages the peer has sent in all, once it has said so. */
  private long peerTotal;

  private int unfinishedFetches;
  private PeerDrain peerDrain = PeerDrain.NONE;

  private Owner owner = Owner.NOBODY;

  private List<Transport> transports = List.of();

  /** How far the peer has got with answering its last requests. */
  private enum PeerDrain {
    NONE,
    BEGUN,
    FINISHED
  }

  private record Deadline(Duration timeout, long at) {}

  Connection(long id, String name, Lane lane, State first, Duration timeout, Connections table) {
    this.id = id;
    this.name = name;
    this.lane = lane;
    this.state = first;
    this.table = table;
    this.flow = new FlowControl(table.settings().sendQueueLimit());
    this.opening = deadlineIn(timeout);
  }

  /** Makes it ready for use. */
  public void open() {
    state = State.OPEN;
    List.copyOf(subscribers).forEach(Subscriber::opened);
    owner.opened();
  }

  /** Starts to close in order, and gives up the messages that nobody has taken by the end. */
  public void close() {
    if (isConnecting() || hasEnded()) {
      abort();
      return;
    }
    released = true;
    if (state == State.OPEN) {
      state = State.DRAINING;
      beginClosing();
    }
  }

  /** Ends it now, whatever is under way. */
  public void abort() {
    released = true;
    if (hasEnded()) {
      letGoOfLeftovers();
    } else {
      end(new EndpointClosedException("the endpoint to " + this + " was aborted"));
    }
  }

  public void goodbyeArrived(long total) {
    if (state == State.OPEN || state == State.DRAINING || state == State.LEAVING) {
      state = State.PEER_LEAVING;
      peerTotal = total;
      flow.backlog().toList().forEach(this::fail);
      beginClosing();
    }
  }

  public void acknowledgementArrived(long total) {
    if (released && state != State.DRAINING && !hasEnded()) {
      state = State.CONFIRMED;
      peerTotal = total;
    }
  }

  public void doneArrived() {
    if (isConfirmed()) {
      end(null);
    }
  }

  /** Moves a close as far as it can go. */
  void advanceClose() {
    if (isLost() || isCloseDelayed()) {
      return;
    }
    boolean holdsAll =
        traffic.messagesArrived() >= peerTotal && unfinishedFetches == 0 && !lane.isPrefetching();
    if (state == State.DRAINING && flow.unfinishedSends() == 0 && table.signals().mayLeave(this)) {
      owner.leaving();
      state = State.LEAVING;
      signal(Signal.GOODBYE, traffic.messagesSent());
    } else if (state == State.PEER_LEAVING && holdsAll) {
      state = State.PEER_CONFIRMED;
      signal(Signal.ACKNOWLEDGE, traffic.messagesSent());
      for (Operation operation : pending.toList()) {
        if (operation.awaitsMessage()) {
          fail(operation);
        }
      }
    } else if (state == State.CONFIRMED && holdsAll) {
      signal(Signal.DONE, 0);
      end(null);
    }
  }

  /** Notes that the lane has broken. The connection ends once what has arrived is read. */
  @Override
  public void lose(int status, @Nullable String reason) {
    if (!isLost() && !hasEnded()) {
      lostWith = status;
      lossReason = reason;
      table.lost(this);
    }
  }

  /**
   * Ends a lost connection once its lane has nothing left, as news of a disconnect overtakes the
   * messages in a queue. {@code dry} says that this step found nothing on any lane.
   */
  void advanceLoss(boolean dry) {
    // The step that brought the news may have looked at the lane just before.
    boolean laneIsDry = stepsSinceLoss++ > 0 && lane.hasRunDry();
    if (dry || laneIsDry || stepsSinceLoss >= Connections.MOST_STEPS_AFTER_LOSS) {
      endAsLost();
    }
  }

  private void endAsLost() {
    if (lostWith == UcxStatus.NO_MEMORY.code()) {
      Heap.requireRoom();
    }
    lostNode.unlink();
    if (isConnecting()) {
      end(Failures.connectFailed(this, table.settings().wire(), lostWith, lossReason));
    } else {
      end(isConfirmed() ? null : Failures.lost(this, lostWith, explainLoss()));
    }
  }

  /** Keeps its deadlines and heartbeats. So many nanoseconds count as having passed. */
  void tick(long elapsed) {
    if (isConnecting()) {
      if (table.clock().hasPassed(opening.at)) {
        end(Failures.connectTimedOut(this, table.settings().wire(), opening.timeout));
      }
    } else if (closing != null && table.clock().hasPassed(closing.at)) {
      end(isConfirmed() ? null : Failures.closeTimedOut(this, closing.timeout));
    } else if (liveness.isWatched()) {
      returnCredit(true);
      flow.tick(!lane.isBackedUp());
      offerRoom();
      Duration patience = table.settings().peerTimeout();
      if (liveness.silence(elapsed, lane.signsOfLife()) >= patience.toNanos()) {
        end(Failures.silent(this, patience));
      } else if (liveness.heartbeatDue(elapsed, traffic.messagesSent()) && isAlive()) {
        lane.heartbeat();
      }
    }
  }

  /** Ends it now: in order if the failure is null. Every end comes through here. */
  public void end(@Nullable UcxException cause) {
    if (hasEnded()) {
      return;
    }
    state = State.ENDED;
    failure = cause;
    leftoversKeptUntil =
        cause == null ? Clock.NEVER : table.clock().after(table.settings().peerTimeout());
    table.ended(this);
    List.copyOf(subscribers).forEach(Subscriber::ended);
    for (Operation operation : pending.toList()) {
      if (operation.isPendingOn(this)) {
        operation.connectionEnded(this);
      }
    }
    if (released) {
      letGoOfLeftovers();
    }
    table.retireIfSpent(this);
    owner.ended();
  }

  private void beginClosing() {
    if (closing == null) {
      closing = deadlineIn(table.settings().closeTimeout());
      table.closing(this);
    }
    List.copyOf(subscribers).forEach(Subscriber::closing);
  }

  private void letGoOfLeftovers() {
    table.dropMessagesOf(this);
    List.copyOf(subscribers).forEach(Subscriber::abandoned);
  }

  public State state() {
    return state;
  }

  public boolean isConnecting() {
    return state == State.DIALLING || state == State.ACCEPTING;
  }

  /** Whether a send could still go out. */
  public boolean takesSends() {
    return state == State.OPEN && lostWith == 0;
  }

  /** Whether this side has closed, and waits for the sends that it had taken. */
  public boolean isDraining() {
    return state == State.DRAINING && !isLost();
  }

  /** Whether its lane still carries anything, such as the messages of a close. */
  public boolean isAlive() {
    return !isLost() && !hasEnded();
  }

  /** Whether its lane broke, whether or not it has ended since. */
  public boolean isLost() {
    return lostWith != 0;
  }

  /** Whether it is lost, and will end within a few steps. */
  public boolean isEnding() {
    return isLost() && !hasEnded();
  }

  public boolean hasEnded() {
    return state == State.ENDED;
  }

  /** Whether no further message will come, although it may not have ended. */
  public boolean isExhausted() {
    return hasEnded() || state == State.PEER_CONFIRMED;
  }

  /** Whether the user has closed it. For any thread. */
  public boolean isReleased() {
    return released;
  }

  /** Whether it has ended, and nobody will take what it left. */
  public boolean isAbandoned() {
    return released && hasEnded();
  }

  /** Throws if the user has closed it. For any thread. */
  public void requireNotReleased() {
    if (released) {
      throw new IllegalStateException("the endpoint to " + this + " is closed");
    }
  }

  /** Why it ended, or null if it has not or did so in order. */
  public @Nullable UcxException failure() {
    return failure;
  }

  /** What a failed peer left behind is kept for a while; what an orderly one did, until taken. */
  public long leftoversKeptUntil() {
    return leftoversKeptUntil;
  }

  /** The failure of an operation that the connection's end overtook. */
  public UcxException cutShort(String operation) {
    return Failures.cutShort(operation, failure, released);
  }

  /** As the other. When many operations fail at once, the later ones share an exception. */
  public UcxException cutShort(Operation operation) {
    return massFailure.of(operation, this, table.clock().now());
  }

  /**
   * The peer takes no new requests. {@code finished} says that it has answered all that it took.
   */
  public void peerDrains(boolean finished) {
    peerDrain = finished || hasPeerDrained() ? PeerDrain.FINISHED : PeerDrain.BEGUN;
  }

  /** Whether a request that is sent now is likely to be handled. */
  public boolean welcomesRequests() {
    return takesSends() && peerDrain == PeerDrain.NONE;
  }

  /** Whether no handler has seen the requests that have had no answer. */
  public boolean hasPeerDrained() {
    return peerDrain == PeerDrain.FINISHED;
  }

  /** Whether a send would go out now, or fail. If not, the owner hears when it would. */
  public boolean hasRoom(boolean forReply) {
    return !takesSends() || flow.askForRoom(forReply);
  }

  /** Undoes {@link FlowControl#queue}. */
  public void sendEnded(long queuedBytes, boolean reply) {
    if (flow.dequeue(queuedBytes, reply)) {
      owner.queueShrank();
    }
    offerRoom();
  }

  public void offerRoom() {
    if (flow.regainsRoom()) {
      owner.writable();
    }
  }

  /**
   * Returns the credit that is due.
   *
   * @param unblocking whether a little is worth a message; one who works off a backlog soon owes
   *     plenty anyway
   */
  public void returnCredit(boolean unblocking) {
    long window = flow.window().takeDue(unblocking);
    if (window > 0) {
      signal(Signal.CREDIT, window);
    }
    long envelopes = flow.envelopes().takeDue(unblocking);
    if (envelopes > 0) {
      signal(Signal.ENVELOPES, envelopes);
    }
  }

  /** A message that was held has been received or dropped; the newest if no later one waits. */
  public void heldMessageTaken(boolean newest) {
    flow.addHeldMessages(-1);
    returnCredit(newest);
    table.retireIfSpent(this);
  }

  /** Adds, or takes away, messages whose bytes are on their way in. */
  public void addFetches(int count) {
    unfinishedFetches += count;
  }

  public boolean isFetching() {
    return unfinishedFetches > 0;
  }

  public void subscribe(Subscriber subscriber) {
    subscribers.add(subscriber);
  }

  /** Its subscriber of that class, which the factory makes if there is none. */
  public <T extends Subscriber> T subscriber(Class<T> type, Function<Connection, T> factory) {
    for (int i = 0; i < subscribers.size(); i++) {
      if (type.isInstance(subscribers.get(i))) {
        return type.cast(subscribers.get(i));
      }
    }
    T subscriber = factory.apply(this);
    subscribe(subscriber);
    return subscriber;
  }

  /** Tells its messages from those of all other connections, past ones too. It is never 0. */
  public long id() {
    return id;
  }

  public Lane lane() {
    return lane;
  }

  public FlowControl flow() {
    return flow;
  }

  public Liveness liveness() {
    return liveness;
  }

  public TrafficCounter traffic() {
    return traffic;
  }

  public Owner owner() {
    return owner;
  }

  /** The transports in use, or last in use. */
  public List<Transport> transports() {
    if (takesSends()) {
      transports = lane.transports();
    }
    return transports;
  }

  @Override
  public String toString() {
    return name;
  }

  void ownBy(Owner owner) {
    this.owner = owner;
  }

  Chain<Operation> pending() {
    return pending;
  }

  /** Nanoseconds since it was dialled or accepted. */
  public long age() {
    return table.clock().read() - (opening.at - opening.timeout.toNanos());
  }

  /** Whether one side has acknowledged the other's goodbye, which makes any end an orderly one. */
  private boolean isConfirmed() {
    return state == State.CONFIRMED || state == State.PEER_CONFIRMED;
  }

  private String explainLoss() {
    if (lossReason != null) {
      return lossReason;
    }
    return lostWith == UcxStatus.NO_MEMORY.code()
        ? "this process ran out of heap"
        : table.signals().explainLoss();
  }

  private boolean isCloseDelayed() {
    for (int i = 0; i < subscribers.size(); i++) {
      if (subscribers.get(i).delaysClose()) {
        return true;
      }
    }
    return false;
  }

  private void signal(Signal signal, long argument) {
    if (isAlive()) {
      table.signals().send(this, signal, argument);
    }
  }

  private void fail(Operation operation) {
    operation.finish(cutShort(operation));
  }

  private Deadline deadlineIn(Duration timeout) {
    return new Deadline(timeout, table.clock().after(timeout));
  }
}
