package dev.ucxjava.internal.simulation;

import dev.ucxjava.internal.engine.ContextCore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;

/** One run: a few nodes, random traffic and faults, and then an orderly end that leaves nothing. */
final class Simulation {
  private static final int STEPS = 600;

  private final World world;
  private final Dice dice;
  private final long seed;
  private final Map<Fault, Long> faults;

  /** The links that traffic and faults go to. */
  private final List<Link> inUse = new ArrayList<>();

  /** The workloads that this run favours, by index; an even mix would seldom fill any queue. */
  private final long[] mix;

  private final int stepsPerFault;

  /** It adds the faults that it has dealt to {@code faults}. */
  Simulation(ContextCore context, long seed, Map<Fault, Long> faults) {
    this.world = new World(context, seed);
    this.dice = world.dice;
    this.seed = seed;
    this.faults = faults;
    this.mix = LongStream.generate(() -> dice.below(60)).limit(dice.upTo(8)).toArray();
    this.stepsPerFault = (int) dice.among(4, 8, 30, 100);
  }

  Trace run() {
    try {
      for (int count = 2 + dice.below(3); count > 0; count--) {
        world.addNode();
      }
      for (int step = 0; step < STEPS; step++) {
        world.trace.nextStep();
        step();
      }
      finish();
      return world.trace;
    } catch (RuntimeException | AssertionError e) {
      String trace = world.trace.tail(Integer.getInteger("ucxjava.simulation.trace", 40));
      throw new AssertionError(
          "%s%nRepeat it with -Ducxjava.simulation.seed=%d -Ducxjava.simulation.faults=1%n%s"
              .formatted(e.getMessage(), seed, trace),
          e);
    }
  }

  private void step() {
    if (inUse.isEmpty() || dice.oneIn(8)) {
      keepLinks();
    }
    End end = dice.pick(dice.pick(inUse).ends);
    int choice = dice.below(100);
    if (dice.oneIn(stepsPerFault)) {
      Fault fault = dice.pick(Fault.WEIGHTED);
      if (fault.strike(end)) {
        faults.merge(fault, 1L, Long::sum);
      }
    } else if (choice < 35) {
      use(end);
    } else if (choice < 92) {
      drive(end.node);
    } else if (choice < 95) {
      world.pass(dice.oneIn(2) ? World.TICK : Duration.ofMillis(1));
    } else if (choice < 98) {
      world.heal();
    } else if (choice < 99) {
      world.runDry();
    } else if (dice.oneIn(2)) {
      Checks.settle(world);
    }
  }

  /** An ended link stays in use for a while, as it may have messages left. */
  private void keepLinks() {
    inUse.removeIf(link -> link.hasEnded() && dice.oneIn(2));
    if (inUse.size() < 3) {
      Node from = dice.pick(world.nodes);
      from.frozen = false;
      inUse.add(world.connect(from, dice.pick(world.nodes)));
      if (dice.oneIn(2)) {
        world.runDry();
      }
    }
  }

  private void use(End end) {
    if (end.isUsable()) {
      Workload workload = end.workloads.get((int) dice.among(mix) % end.workloads.size());
      for (int count = dice.oneIn(30) ? 24 : 1; count > 0; count--) {
        workload.act();
      }
      end.askForRoom();
    }
  }

  private void drive(Node node) {
    for (long count = dice.upTo(4); count > 0 && node.runs(); count--) {
      node.engine.step();
      if (dice.oneIn(2)) {
        node.runErrand();
      }
    }
  }

  private void finish() {
    Checks.settle(world);
    world.heal();
    for (End end : world.ends()) {
      if (end.link.isHealthy() && end.opened) {
        end.close();
      }
    }
    Checks.settle(world);
    for (End end : world.ends()) {
      if (end.connection != null && end.node.runs()) {
        end.abort();
      }
    }
    world.runDry();
    world.ends().forEach(end -> end.workloads.forEach(Workload::finish));
    for (Node node : List.copyOf(world.nodes)) {
      Checks.leftNothing(world, node);
      world.destroy(node);
    }
    world.lender.checkAndFree();
    long inPool = world.payloads.pool().bytesInUse();
    if (inPool != 0) {
      throw new AssertionError(inPool + " bytes of the pool are still in use");
    }
  }
}
