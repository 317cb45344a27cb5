package dev.ucxjava.internal.simulation;

import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.Credit;
import dev.ucxjava.internal.connection.FlowControl;
import java.lang.reflect.Field;
import java.util.List;

/** The promises that concern more than one operation. */
final class Checks {
  private static final int MOST_ROUNDS = 200;

  private Checks() {}

  /**
   * Has the users take all that was sent to them, while whatever is stalled or frozen stays so.
   * Then every other link must have done its work, its close or its failure, and hold nothing.
   */
  static void settle(World world) {
    world.trace.add(null, "the users take everything");
    world.emptyPool();
    List<End> ends = world.ends();
    int round = 0;
    do {
      for (End end : ends) {
        if (end.isPromisedAll()) {
          end.workloads.forEach(Workload::collect);
        }
      }
      world.runDry();
      // Credit for a backlog, and a close behind a cancel, may wait for a tick.
      world.pass(World.TICK);
      world.runDry();
    } while (++round < MOST_ROUNDS
        && ends.stream().anyMatch(end -> end.isPromisedAll() && dueAt(end) != null));
    for (End end : ends) {
      if (end.isPromisedAll()) {
        end.require(end.lost == null, "lost", end.lost);
        end.require(dueAt(end) == null, "never got", dueAt(end));
      }
      if (end.link.flows() && end.link.isHealthy()) {
        isIdle(end);
      } else if (end.link.flows() && (end.link.broken || end.link.isClosed())) {
        end.require(end.hasEnded() || mayStayClosing(end), "has not ended");
      }
    }
  }

  /** What a node had completed before it froze reaches its peers all the same. */
  static void hearFrozen(World world) {
    world.emptyPool();
    for (End end : world.ends()) {
      if (end.hearsFrozenPeer()) {
        end.tags.takeCompleted();
      }
    }
  }

  /** After the timeouts, nobody still waits for a silent peer, or for credit that is free. */
  static void outlivedTimeouts(World world) {
    for (End end : world.ends()) {
      if (end.node.runs() && (end.pipe.in.stalled || end.peer.node.frozen || end.released)) {
        end.require(end.hasEnded(), "has outlasted its timeouts");
      } else if (end.link.flows() && end.link.isHealthy()) {
        FlowControl own = end.connection.flow();
        FlowControl peers = end.peer.connection.flow();
        isNotWithheld(end, own.window(), peers.window());
        isNotWithheld(end, own.envelopes(), peers.envelopes());
      }
    }
    for (Call call : world.calls) {
      if (call.end.node.runs() && call.end.hasEnded()) {
        call.end.require(call.mayWait(), call, "has outlasted its connection");
      }
    }
  }

  /** For a node whose connections have all ended and been closed. */
  static void leftNothing(World world, Node node) {
    for (Call call : world.calls) {
      call.end.require(
          !call.end.node.equals(node) || (call.mayWait() && !node.destroyed), call, "never ended");
    }
    Object bodies = node.network.arrivals();
    int handles = ((Object[]) peek(bodies, "all")).length - 1 - (int) peek(bodies, "freeCount");
    int transfers = node.network.transfersInFlight();
    int messages = node.transfers.mailbox().size();
    if (handles != 0 || transfers != 0 || messages != 0) {
      throw new AssertionError(
          "%s has %d bodies, %d transfers and %d messages left"
              .formatted(node, handles, transfers, messages));
    }
  }

  private static Object dueAt(End end) {
    for (Workload workload : end.workloads) {
      if (workload.due() != null) {
        return workload.due();
      }
    }
    return null;
  }

  private static void isIdle(End end) {
    end.require(end.opened, "has not opened");
    for (Call call : end.world.calls) {
      end.require(!call.end.equals(end) || call.mayWait(), call, "is stuck");
    }
    FlowControl flow = end.connection.flow();
    end.require(
        flow.unfinishedSends() == 0 && flow.queuedBytes() == 0, "counts a send that is over");
    end.require(
        flow.heldMessages() == 0 && !end.connection.isFetching(), "counts a message that is gone");
    end.require(!end.awaitsRoom(), "has no room, or was not told of it");
    FlowControl peers = end.peer.connection.flow();
    isWhole(end, flow.window(), peers.window(), end.peer.node.settings.receiveWindow());
    isWhole(end, flow.envelopes(), peers.envelopes(), end.peer.node.settings.envelopeBudget());
  }

  private static void isWhole(End end, Credit own, Credit peers, long granted) {
    long credit = (long) peek(own, "left") + (long) peek(peers, "owed");
    end.require(own.isLeft() && credit == granted, "has", credit, "of a credit of", granted);
  }

  private static void isNotWithheld(End end, Credit own, Credit peers) {
    end.require(own.isLeft() || (long) peek(peers, "owed") <= 0, "is not given its credit");
  }

  /** A close waits for its sends. If the peer will not take them, only the timeout ends it. */
  private static boolean mayStayClosing(End end) {
    return !end.link.broken
        && end.link.ends.stream()
            .anyMatch(
                side ->
                    side.connection.state() == Connection.State.DRAINING
                        && !side.peer.isPromisedAll());
  }

  /** Reads a count that the library has no use in showing. */
  static Object peek(Object holder, String name) {
    try {
      Field field = holder.getClass().getDeclaredField(name);
      field.setAccessible(true);
      return field.get(holder);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(name, e);
    }
  }
}
