package dev.ucxjava.internal.simulation;

import dev.ucxjava.UcxException;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.Owner;
import dev.ucxjava.internal.memory.Payloads;
import dev.ucxjava.internal.memory.SharedPages;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The user of one side of a link. */
final class End implements Owner {
  final World world;
  final Link link;
  final Node node;
  final SocketLikePipe pipe;
  final TagWork tags;
  final MessageWork messages;
  final FrameWork frames;
  final StreamWork stream;
  final List<Workload> workloads;

  /** What to do if the peer drops a cancelled send, by the number of its deferred message. */
  final Map<Long, Runnable> retractable = new HashMap<>();

  End peer;
  Connection connection;
  boolean opened;

  /** The user has closed or aborted it. */
  boolean released;

  /** The first message that failed to come in, which is a breach if all were promised. */
  Object lost;

  private final String name;
  private boolean ended;
  private boolean awaitsRoom;

  End(World world, Link link, Node node, SocketLikePipe pipe, String name) {
    this.world = world;
    this.link = link;
    this.node = node;
    this.pipe = pipe;
    this.name = name;
    tags = new TagWork(this);
    messages = new MessageWork(this);
    frames = new FrameWork(this);
    stream = new StreamWork(this);
    workloads = List.of(tags, messages, frames, stream, new RegionWork(this));
  }

  static End of(Connection connection) {
    return (End) connection.owner();
  }

  void face(End other) {
    peer = other;
    pipe.peer = other.pipe;
  }

  End own(Connection made) {
    connection = made;
    return this;
  }

  @Override
  public void opened() {
    note("opened");
    require(!opened && !ended, "opened twice, or after its end");
    opened = true;
  }

  @Override
  public void writable() {
    require(awaitsRoom, "was told of room that it had not asked for");
    awaitsRoom = false;
  }

  @Override
  public void ended() {
    UcxException failure = connection.failure();
    note("ended", failure == null ? "in order" : failure.getMessage());
    require(!ended, "ended twice");
    require(failure == null ? link.isClosed() : link.mayFail(), "ended for no reason:", failure);
    ended = true;
  }

  void askForRoom() {
    awaitsRoom |= !connection.hasRoom(false);
  }

  boolean awaitsRoom() {
    return awaitsRoom;
  }

  void close() {
    note("closes");
    link.broken |= connection.isConnecting();
    released = true;
    connection.close();
  }

  void abort() {
    note("aborts");
    link.broken |= !ended;
    released = true;
    connection.abort();
  }

  boolean isHeldUp() {
    return node.frozen || pipe.in.stalled;
  }

  boolean hasEnded() {
    return ended || connection == null;
  }

  boolean isUsable() {
    return opened && !released && node.runs();
  }

  /** Whether all that the peer has sent must be receivable here, without a fault being mended. */
  boolean isPromisedAll() {
    boolean confirmed = endedInOrder() || peer.endedInOrder();
    return isUsable() && (confirmed || (link.flows() && !link.mayFail()));
  }

  /** Whether it can still take what its frozen peer has handed to the pipe. */
  boolean hearsFrozenPeer() {
    return isUsable() && peer.node.frozen && !pipe.in.stalled && link.isHealthy();
  }

  void lose(Object message) {
    lost = lost == null ? message : lost;
  }

  /**
   * A message of a size that is small, or at or beside one at which the library changes its way.
   */
  Payload draw() {
    Dice dice = world.dice;
    long threshold =
        world.isLarge && dice.oneIn(4)
            ? dice.among(
                SharedPages.SMALLEST_WORTH_SHARING,
                64 << 10,
                256 << 10,
                512 << 10,
                520 << 10,
                1 << 20)
            : dice.among(
                0,
                64,
                88,
                96,
                Payloads.TINY,
                pipe.chunkSize(),
                pipe.largestCopy(),
                pipe.sizes.smallestRendezvous(),
                node.smallestOffer,
                peer.node.settings.receiveWindow(),
                peer.node.settings.maxMessageSize());
    boolean near = threshold <= (world.isLarge ? 1 << 20 : 8000) && !dice.oneIn(3);
    long size = near ? threshold - dice.among(0, 0, 8, 16) + dice.below(3) - 1 : dice.below(120);
    return Payload.of(dice, Math.max(0, size));
  }

  void note(Object... words) {
    world.trace.add(link, this, new Trace.Words(words));
  }

  void require(boolean holds, Object... breach) {
    if (!holds) {
      throw world.trace.violation(link, this, new Trace.Words(breach));
    }
  }

  @Override
  public String toString() {
    return name;
  }

  private boolean endedInOrder() {
    return ended && connection.failure() == null;
  }
}
