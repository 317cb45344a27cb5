package dev.ucxjava.bench.side;

import dev.ucxjava.cli.Failure;

/**
 * One end of a connection, for the thread that made it. As in {@code ucx_perftest}, it sends from
 * one buffer, receives into another, and touches neither, unless its workload says otherwise.
 */
public interface Side extends AutoCloseable {
  /** What the other side needs in order to connect. */
  String offer();

  /** Returns once connected. The other side does the same meanwhile. */
  void connect(String offer);

  /** The transports in use, such as {@code sysv/memory}. */
  String transport();

  /** Replaces the buffers with those for messages of that size. */
  void prepare(long size);

  /** Sends a message and waits for the answer. */
  void ping();

  /** Waits for a message and answers it. */
  void pong();

  /** Starts a send, once the window has room for it. */
  void push();

  /** Starts a receive, once the window has room for it. */
  void pull();

  /** Waits for everything that was started. */
  void drain();

  /** Throws unless the last message arrived intact. */
  void check();

  /** Whether it answers on another thread, with no call of {@link #pong} or {@link #pull}. */
  default boolean answersByItself() {
    return false;
  }

  @Override
  void close();

  static Side open(Workload workload, Place place) {
    if (place.memory().onDevice() && (workload.touch() || workload.buffers().needHostMemory())) {
      throw Failure.wrongUsage(
          "--touch, and --allocation arena, borrowed and handOver, need --memory host");
    }
    return switch (workload.stack()) {
      case FUTURES -> FutureSide.open(workload, place);
      case POLLER -> new PollerSide(workload, place);
      case BARE_FFM -> new BareSide(workload);
      case JUCX -> new JucxSide(workload);
      case UNIX_SOCKET, TCP_SOCKET -> new SocketSide(workload, place);
    };
  }
}
