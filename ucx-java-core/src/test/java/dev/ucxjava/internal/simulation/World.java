package dev.ucxjava.internal.simulation;

import dev.ucxjava.internal.engine.ContextCore;
import dev.ucxjava.internal.engine.Engine;
import dev.ucxjava.internal.memory.Block;
import dev.ucxjava.internal.memory.Payloads;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** All that one run consists of, and the passing of its time. */
final class World {
  /** Every timeout of every node. */
  static final Duration TIMEOUT = Duration.ofSeconds(10);

  /** Enough for every engine to tick. */
  static final Duration TICK = Duration.ofMillis(Engine.TICK_MILLIS / 2);

  static final long POOL_LIMIT = 1 << 30;

  private static final int MOST_ROUNDS = 200_000;

  final ContextCore context;
  final Payloads payloads;
  final Dice dice;
  final Trace trace = new Trace();
  final Lender lender = new Lender();

  /** Whether messages go up to a megabyte, which makes a run slow. */
  final boolean isLarge;

  /** Those that have not been destroyed. */
  final List<Node> nodes = new ArrayList<>();

  final List<Link> links = new ArrayList<>();

  /** The pending ones. */
  final List<Call> calls = new ArrayList<>();

  private Block ballast;
  private long now;
  private int lastNumber;

  World(ContextCore context, long seed) {
    this.context = context;
    this.payloads = context.payloads();
    this.dice = new Dice(seed);
    this.isLarge = dice.oneIn(50);
  }

  long now() {
    return now;
  }

  int nextNumber() {
    return ++lastNumber;
  }

  void addNode() {
    nodes.add(new Node(this, "n" + nextNumber()));
  }

  Link connect(Node from, Node to) {
    Link link = new Link(this, links.size(), from, to);
    links.add(link);
    from.parts.connector().connect(link.address(), link.dialler::own);
    return link;
  }

  Link linkAt(InetSocketAddress address) {
    return links.get(address.getPort());
  }

  /** Ends a node in the middle of whatever it does. */
  void destroy(Node node) {
    trace.add(null, node, "is destroyed");
    List<End> own = ends().stream().filter(end -> end.node.equals(node)).toList();
    for (End end : own) {
      end.released = true;
      end.link.broken = true;
    }
    node.frozen = false;
    node.destroy();
    nodes.remove(node);
    own.forEach(end -> end.link.cut());
    Checks.leftNothing(this, node);
  }

  List<End> ends() {
    List<End> all = new ArrayList<>();
    links.forEach(link -> all.addAll(link.ends));
    return all;
  }

  /** Leaves no room for any receive, and returns whether there was some. */
  boolean fillPool() {
    if (ballast != null) {
      return false;
    }
    trace.add(null, "the pool fills up");
    ballast = payloads.pool().takeToReceive(new long[] {POOL_LIMIT / 8 * 7}, true)[0];
    return true;
  }

  void emptyPool() {
    if (ballast != null) {
      ballast.release();
      ballast = null;
    }
  }

  /** Ends the stalls and freezes, and makes room in the pool. */
  void heal() {
    emptyPool();
    trace.add(null, "all that was held up goes on");
    nodes.forEach(node -> node.frozen = false);
    ends().forEach(end -> end.pipe.in.stalled = false);
  }

  void pass(Duration duration) {
    now += duration.toNanos();
    links.forEach(link -> link.timePasses(duration.toNanos()));
    nodes.forEach(node -> node.engine.expectDelay());
  }

  /** Lets so much time pass, in steps that are short enough for heartbeats. */
  void live(Duration duration) {
    trace.add(null, duration, "pass");
    Duration step = TIMEOUT.dividedBy(8);
    for (long count = duration.dividedBy(step); count > 0; count--) {
      runDry();
      pass(step);
    }
    runDry();
  }

  /** Steps the nodes until none has anything to do. */
  void runDry() {
    boolean worked = true;
    for (int round = 0; worked; round++) {
      if (round == MOST_ROUNDS) {
        throw new AssertionError("the engines never come to rest");
      }
      worked = false;
      for (Node node : nodes) {
        worked |= node.runs() && (node.engine.step() | node.runErrand());
      }
    }
  }
}
