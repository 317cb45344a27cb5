package dev.ucxjava.internal.simulation;

import java.util.List;
import java.util.stream.Stream;

/** What can happen to a link at any step. A slow or partial delivery is not counted as one. */
enum Fault {
  /** One direction stops for a while. */
  STALL(5),

  /** A node stops for a while. */
  FREEZE(2),

  /** Nothing is mended until the timeouts have passed. */
  TIMEOUT(1),
  /** Receives into the pool have to wait for a while. */
  FULL_POOL(3),
  CANCEL(14),
  CLOSE(6),
  ABORT(2),

  /** Both directions end, and lose bytes. */
  CUT(2),

  /** A node is destroyed, and a new one takes its place. */
  KILL(1);

  /** Each as often as its weight says. */
  static final List<Fault> WEIGHTED =
      Stream.of(values())
          .flatMap(fault -> Stream.generate(() -> fault).limit(fault.weight))
          .toList();

  private final int weight;

  Fault(int weight) {
    this.weight = weight;
  }

  /** Returns false if there was nothing for it to strike. */
  boolean strike(End end) {
    World world = end.world;
    if (!end.node.runs() || (this != CANCEL && end.hasEnded())) {
      return false;
    }
    switch (this) {
      case STALL -> {
        end.note("hears nothing");
        end.pipe.in.stalled = true;
      }
      case FREEZE -> {
        world.trace.add(null, end.node, "freezes");
        end.node.frozen = true;
        if (world.dice.oneIn(3)) {
          Checks.hearFrozen(world);
        }
      }
      case TIMEOUT -> {
        world.live(World.TIMEOUT.multipliedBy(3).dividedBy(2));
        Checks.outlivedTimeouts(world);
      }
      case FULL_POOL -> {
        return world.fillPool();
      }
      case CANCEL -> {
        List<Call> own = world.calls.stream().filter(call -> call.end.equals(end)).toList();
        if (own.isEmpty()) {
          return false;
        }
        world.dice.pick(own).cancel();
      }
      case CLOSE -> {
        if (end.released) {
          return false;
        }
        end.close();
      }
      case ABORT -> end.abort();
      case CUT -> {
        end.note("is cut");
        end.link.cut();
      }
      case KILL -> {
        world.destroy(end.node);
        world.addNode();
      }
    }
    return true;
  }
}
