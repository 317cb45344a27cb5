package dev.ucxjava.bench.side;

/** The loops of {@code ucx_perftest}, for a side that posts operations and polls for their ends. */
abstract class PolledSide implements Side {
  static final long TAG = 1;
  static final int ID = 1;

  final int window;

  PolledSide(Workload workload) {
    this.window = workload.window();
  }

  abstract void postSend();

  abstract void postReceive();

  /** Polls until no more than that many sends are unfinished. */
  abstract void awaitSends(int unfinished);

  abstract void awaitReceives(int unfinished);

  @Override
  public final void ping() {
    postSend();
    postReceive();
    drain();
  }

  @Override
  public final void pong() {
    postReceive();
    drain();
    postSend();
  }

  @Override
  public final void push() {
    awaitSends(window - 1);
    postSend();
  }

  @Override
  public final void pull() {
    awaitReceives(window - 1);
    postReceive();
  }

  @Override
  public final void drain() {
    awaitSends(0);
    awaitReceives(0);
  }
}
