package dev.ucxjava.internal.simulation;

import dev.ucxjava.Wire;
import dev.ucxjava.internal.connection.Clock;
import dev.ucxjava.internal.connection.Settings;
import dev.ucxjava.internal.engine.Engine;
import dev.ucxjava.internal.engine.Parts;
import dev.ucxjava.internal.transfer.Transfers;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;

/** A peer: a real engine with settings drawn by chance, and the part of a driver that it needs. */
final class Node {
  final Settings settings;
  final long smallestOffer;
  final SimulatedNetwork network;
  final Engine engine;
  final Parts parts;
  final Transfers transfers;

  /** The user's code, which may not run inside the engine. */
  final ArrayDeque<Runnable> errands = new ArrayDeque<>();

  /** Oldest first. They belong here, as some are for any sender. */
  final List<TagWork.Receive> receives = new ArrayList<>();

  boolean frozen;
  boolean destroyed;
  boolean hasSecondHandler;

  private final String name;

  Node(World world, String name) {
    Dice dice = world.dice;
    this.name = name;
    settings =
        new Settings(
            Wire.MANAGED,
            true,
            World.TIMEOUT,
            World.TIMEOUT,
            World.TIMEOUT,
            Duration.ofDays(1),
            dice.among(5000, Long.MAX_VALUE, Long.MAX_VALUE),
            dice.among(1, 2048, 30_000, 200_000, 4 << 20),
            dice.among(1, 3000, 1 << 20),
            dice.among(8000, 1 << 20, 64 << 20),
            new byte[0],
            false);
    smallestOffer = dice.among(1, 300, 3000, 1 << 20, 1 << 20);
    network = new SimulatedNetwork(world, smallestOffer);
    engine =
        new Engine(
            world.context,
            network,
            settings,
            new Clock(world::now),
            message -> End.of(message.sender()).messages.arrived(message),
            errands::add);
    parts = engine.parts();
    transfers = parts.transfers();
    transfers.mailbox().subscribe(0);
    parts
        .connector()
        .listen(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), Runnable::run)
        .passOnTo(
            client ->
                parts.connector().accept(client, world.linkAt(client.address()).accepter::own));
    world.trace.add(
        null,
        this,
        "has window",
        settings.receiveWindow(),
        "envelopes",
        settings.envelopeBudget(),
        "queue",
        settings.sendQueueLimit(),
        "offers from",
        smallestOffer);
  }

  boolean runs() {
    return !frozen && !destroyed;
  }

  /** Runs one errand, and returns whether there was any. */
  boolean runErrand() {
    Runnable errand = errands.poll();
    if (errand != null) {
      errand.run();
    }
    return errand != null;
  }

  void destroy() {
    destroyed = true;
    engine.destroy(Runnable::run);
    while (!errands.isEmpty()) {
      runErrand();
    }
  }

  @Override
  public String toString() {
    return name;
  }
}
