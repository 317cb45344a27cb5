package dev.ucxjava.bench.side;

/**
 * What the two sides agree on before they connect.
 *
 * @param stack the software that moves the messages
 * @param spin whether a side that waits never sleeps
 * @param api the kind of operation
 * @param buffers where each message's memory comes from
 * @param frames how many buffers make up a message, or pages a get or a put
 * @param pageByPage whether each page is a call of its own
 * @param window how many sends of a stream may be unfinished
 * @param posted how many of its receives may be
 * @param touch whether the sender writes, and the receiver reads, every byte of every message
 * @param detectFailure whether a rival on UCX asks for peer-failure detection, as the library does
 * @param idleEndpoints connections that are opened beside the measured one
 * @param idleReceives receives that are posted and never match
 */
public record Workload(
    Stack stack,
    boolean spin,
    Api api,
    Buffers buffers,
    int frames,
    boolean pageByPage,
    int window,
    int posted,
    boolean touch,
    boolean detectFailure,
    int idleEndpoints,
    int idleReceives) {
  /** That of {@code ucx_perftest}'s bandwidth tests. */
  public static final int DEFAULT_WINDOW = 32;

  /** The library's two styles, and its rivals. */
  public enum Stack {
    FUTURES,
    POLLER,
    BARE_FFM,
    JUCX,
    UNIX_SOCKET,
    TCP_SOCKET;

    public boolean isOurs() {
      return this == FUTURES || this == POLLER;
    }
  }

  /** The kinds of operation. */
  public enum Api {
    TAG,
    AM,
    REQUEST,
    STREAM,
    GET,
    PUT;

    /** A latency is that of one message: half of a ping-pong, but all of a get or a put. */
    public int messagesPerPing() {
      return isOneSided() ? 1 : 2;
    }

    public boolean isOneSided() {
      return this == GET || this == PUT;
    }
  }

  /** The sources of a message's memory. */
  public enum Buffers {
    /** One buffer to send from and one to receive into. */
    REUSED,
    /** An allocation for each send and each receive. */
    FRESH,
    /** {@code receive(tag)}, which gives a pooled buffer. */
    POOLED,
    /** Sends from a Java array. */
    HEAP,
    /** Both of the last two. */
    SERVICE,
    /** Two reused buffers from the library's arena. */
    ARENA,
    /** Two reused buffers, allocated as a rival's are and lent to the library. */
    BORROWED,
    /** An allocation for each send, which is handed over to a pooled receive. */
    HANDOVER;

    /** Whether all messages use the same two native buffers. */
    boolean areReused() {
      return this == REUSED || this == ARENA || this == BORROWED;
    }

    boolean needHostMemory() {
      return this == ARENA || this == BORROWED || this == HANDOVER;
    }
  }

  public Workload {
    if (window < 1 || posted < 1 || frames < 1) {
      throw new IllegalArgumentException(
          "the window, the posted receives and the buffers per message must be positive");
    }
    if (stack == Stack.POLLER && api != Api.TAG && api != Api.AM) {
      throw new IllegalArgumentException("a poller is measured with --api tag or am only");
    }
    if ((!buffers.areReused() || (frames > 1 && !api.isOneSided()))
        && (stack != Stack.FUTURES || api != Api.TAG)) {
      throw new IllegalArgumentException("--allocation and --buffers need futures and --api tag");
    }
    if (buffers != Buffers.REUSED && frames > 1) {
      throw new IllegalArgumentException("--allocation and --buffers exclude each other");
    }
    if (touch && (api != Api.TAG || frames > 1)) {
      throw new IllegalArgumentException("--touch needs --api tag and one buffer per message");
    }
    if (touch && (window > 1 || posted > 1)) {
      throw new IllegalArgumentException("--touch has one message under way, so the window is 1");
    }
  }

  /** Tag messages between reused buffers, with the stack's usual way of waiting. */
  public static Workload of(Stack stack) {
    return of(stack, Api.TAG);
  }

  public static Workload of(Stack stack, Api api) {
    boolean spin = stack == Stack.POLLER || stack == Stack.BARE_FFM || stack == Stack.JUCX;
    return new Workload(
        stack,
        spin,
        api,
        Buffers.REUSED,
        1,
        false,
        DEFAULT_WINDOW,
        DEFAULT_WINDOW,
        false,
        false,
        0,
        0);
  }

  public Workload withSpin(boolean spin) {
    return new Workload(
        stack,
        spin,
        api,
        buffers,
        frames,
        pageByPage,
        window,
        posted,
        touch,
        detectFailure,
        idleEndpoints,
        idleReceives);
  }

  public Workload withBuffers(Buffers buffers) {
    return new Workload(
        stack,
        spin,
        api,
        buffers,
        frames,
        pageByPage,
        window,
        posted,
        touch,
        detectFailure,
        idleEndpoints,
        idleReceives);
  }

  /** For sends and receives alike. */
  public Workload withWindow(int window) {
    return new Workload(
        stack,
        spin,
        api,
        buffers,
        frames,
        pageByPage,
        window,
        window,
        touch,
        detectFailure,
        idleEndpoints,
        idleReceives);
  }

  public Workload withPosted(int posted) {
    return new Workload(
        stack,
        spin,
        api,
        buffers,
        frames,
        pageByPage,
        window,
        posted,
        touch,
        detectFailure,
        idleEndpoints,
        idleReceives);
  }

  public Workload withTouch() {
    return new Workload(
        stack,
        spin,
        api,
        buffers,
        frames,
        pageByPage,
        1,
        1,
        true,
        detectFailure,
        idleEndpoints,
        idleReceives);
  }

  public Workload withFailureDetection() {
    return new Workload(
        stack,
        spin,
        api,
        buffers,
        frames,
        pageByPage,
        window,
        posted,
        touch,
        true,
        idleEndpoints,
        idleReceives);
  }

  public Workload withIdle(int endpoints, int receives) {
    return new Workload(
        stack,
        spin,
        api,
        buffers,
        frames,
        pageByPage,
        window,
        posted,
        touch,
        detectFailure,
        endpoints,
        receives);
  }
}
