package dev.ucxjava.bench.run;

/**
 * One timed stretch, which both sides carry out.
 *
 * @param pattern how the messages flow
 * @param count how many pings or one-way messages are timed
 * @param leadIn how many go before those, so that both sides are awake and on cores of their own
 */
public record Run(Pattern pattern, long count, long leadIn) {
  /**
   * How messages flow.
   *
   * @param oneWay a stream that one round trip ends, rather than a ping-pong
   * @param threads how many threads send the stream, or 0 for the side's own
   * @param virtual whether those are virtual threads
   * @param pauseNanos how long the client sleeps before each ping
   */
  public record Pattern(boolean oneWay, int threads, boolean virtual, long pauseNanos) {
    public static final Pattern PING_PONG = new Pattern(false, 0, false, 0);
    public static final Pattern ONE_WAY = new Pattern(true, 0, false, 0);

    public static Pattern afterIdle(long nanos) {
      return new Pattern(false, 0, false, nanos);
    }

    public static Pattern fromThreads(int threads, boolean virtual) {
      return new Pattern(true, threads, virtual, 0);
    }
  }

  public static Run of(Pattern pattern, long count) {
    return new Run(pattern, count, count / 10);
  }
}
