package dev.ucxjava.internal.simulation;

import dev.ucxjava.internal.lane.Port;
import dev.ucxjava.internal.memory.Payloads;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;

/** Two ends with the pipes between them, and what has been done to them. */
final class Link implements Port.Client {
  final End dialler;
  final End accepter;
  final List<End> ends;

  /** It was cut or aborted, or one of its nodes was destroyed. */
  boolean broken;

  private final World world;
  private final int number;

  /** For how many nanoseconds it has been stalled, frozen or closing. */
  private long waited;

  Link(World world, int number, Node from, Node to) {
    this.world = world;
    this.number = number;
    Dice dice = world.dice;
    var sizes =
        new SocketLikePipe.Sizes(
            (int) (world.isLarge ? dice.among(8000, 64 << 10) : dice.among(100, 1000, 8000)),
            dice.among(Payloads.TINY, 2048, Long.MAX_VALUE),
            dice.among(1, 2000, 64 << 10, Long.MAX_VALUE),
            dice.oneIn(2));
    long capacity = world.isLarge ? 256 << 10 : dice.among(200, 4000, 64 << 10);
    ByteFlow there = new ByteFlow(capacity);
    ByteFlow back = new ByteFlow(capacity);
    boolean likeUcx = dice.oneIn(2);
    dialler = new End(world, this, from, pipe(likeUcx, sizes, back, there), number + "d@" + from);
    accepter = new End(world, this, to, pipe(likeUcx, sizes, there, back), number + "a@" + to);
    ends = List.of(dialler, accepter);
    dialler.face(accepter);
    accepter.face(dialler);
    world.trace.add(
        this, dialler, "dials", accepter, likeUcx ? "like UCX" : "like a socket", sizes);
  }

  @Override
  public InetSocketAddress address() {
    return new InetSocketAddress(InetAddress.getLoopbackAddress(), number);
  }

  @Override
  public void reject() {
    accepter.pipe.close();
  }

  void cut() {
    broken = true;
    ends.forEach(end -> end.pipe.in.cut(world.dice));
  }

  void timePasses(long nanos) {
    if (!flows() || (isClosed() && !hasEnded())) {
      waited += nanos;
    }
  }

  /** Whether bytes move both ways, and neither node is frozen. */
  boolean flows() {
    return !dialler.isHeldUp() && !accepter.isHeldUp();
  }

  boolean isClosed() {
    return dialler.released || accepter.released;
  }

  boolean hasEnded() {
    return dialler.hasEnded() && accepter.hasEnded();
  }

  /** Whether it may end in a failure. A quarter of a timeout is too short a wait to excuse one. */
  boolean mayFail() {
    return broken || waited > World.TIMEOUT.toNanos() / 4;
  }

  /** Whether nothing on it may fail, whatever has become of other links. */
  boolean isHealthy() {
    return !mayFail() && !isClosed();
  }

  private SocketLikePipe pipe(
      boolean likeUcx, SocketLikePipe.Sizes sizes, ByteFlow in, ByteFlow out) {
    Dice own = world.dice.split();
    return likeUcx ? new UcxLikePipe(own, sizes, in, out) : new SocketLikePipe(own, sizes, in, out);
  }
}
