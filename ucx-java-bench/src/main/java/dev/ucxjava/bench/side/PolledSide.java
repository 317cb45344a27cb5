package dev.ucxjava.bench.side;

import java.lang.foreign.MemorySegment;

/** The loops of {@code ucx_perftest}, for a side that posts operations and polls for their ends. */
abstract class PolledSide implements Side {
  static final long TAG = 1;
  static final int ID = 1;

  final Workload workload;

  private final int window;
  private final int posted;
  private final boolean touches;
  private final Touch touch;

  PolledSide(Workload workload) {
    this.workload = workload;
    window = workload.window();
    posted = workload.posted();
    touches = workload.touch();
    touch = new Touch(workload);
  }

  abstract MemorySegment out();

  abstract MemorySegment in();

  abstract void postSend();

  abstract void postReceive();

  /** Polls until no more than that many sends are unfinished. */
  abstract void awaitSends(int unfinished);

  abstract void awaitReceives(int unfinished);

  @Override
  public final void ping() {
    writeAndSend();
    receiveAndRead();
  }

  @Override
  public final void pong() {
    receiveAndRead();
    writeAndSend();
  }

  @Override
  public final void push() {
    awaitSends(window - 1);
    writeAndSend();
  }

  @Override
  public final void pull() {
    if (touches) {
      receiveAndRead();
    } else {
      awaitReceives(posted - 1);
      postReceive();
    }
  }

  @Override
  public final void drain() {
    awaitSends(0);
    awaitReceives(0);
  }

  private void writeAndSend() {
    if (touches) {
      touch.write(out());
    }
    postSend();
  }

  private void receiveAndRead() {
    postReceive();
    drain();
    if (touches) {
      touch.read(in());
    }
  }
}
