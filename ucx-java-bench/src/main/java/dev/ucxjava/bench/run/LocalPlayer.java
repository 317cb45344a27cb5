package dev.ucxjava.bench.run;

import com.sun.management.ThreadMXBean;
import dev.ucxjava.bench.run.Run.Pattern;
import dev.ucxjava.bench.side.Place;
import dev.ucxjava.bench.side.Side;
import dev.ucxjava.bench.side.Workload;
import dev.ucxjava.cli.Failure;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.concurrent.locks.LockSupport;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/** Runs the patterns on a side of this process, on the calling thread, and times them. */
public final class LocalPlayer implements Player {
  private final Place place;
  private final ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();

  private @Nullable Side side;
  private int messagesPerPing;
  private boolean hasThreads;
  private boolean touches;
  private boolean connected;
  private @Nullable Histogram histogram;

  public LocalPlayer(Place place) {
    this.place = place;
  }

  @Override
  public String open(Workload workload) {
    if (side != null) {
      throw Failure.failed("a workload is open already");
    }
    side = Side.open(workload, place);
    messagesPerPing = workload.api().messagesPerPing();
    hasThreads = workload.stack() == Workload.Stack.FUTURES;
    touches = workload.touch();
    return side.offer();
  }

  @Override
  public void connect(String offer) {
    if (side == null) {
      throw Failure.failed("no workload has been opened");
    }
    side.connect(offer);
    connected = true;
  }

  @Override
  public void prepare(long size) {
    side().prepare(size);
  }

  /** Has later ping-pongs record each whole ping, at the price of reading the clock for it. */
  public void recordInto(@Nullable Histogram histogram) {
    this.histogram = histogram;
  }

  @Override
  public Sample run(Run run) {
    Side side = side();
    if (side.answersByItself()) {
      return new Sample(0, 0);
    }
    boolean oneWay = run.pattern().oneWay();
    if (run.leadIn() > 0) {
      play(side, oneWay ? Pattern.ONE_WAY : Pattern.PING_PONG, run.leadIn(), null);
    }
    long allocatedBefore = allocatedBytes();
    long nanos = play(side, run.pattern(), run.count(), histogram);
    long allocated = allocatedBytes() - allocatedBefore;
    double messages = oneWay ? run.count() + messagesPerPing : run.count() * messagesPerPing;
    return new Sample(nanos / messages, allocated / messages);
  }

  @Override
  public long settle() {
    return Compilers.awaitIdle();
  }

  @Override
  public String check() {
    // A side that reads every message has checked it already.
    if (!side().answersByItself() && !touches) {
      side().check();
    }
    return side().transport();
  }

  /** Only once connected, so that a director without the secret can have nothing allocated. */
  public Side side() {
    if (side == null || !connected) {
      throw Failure.failed("the sides are not connected");
    }
    return side;
  }

  @Override
  public void close() {
    if (side != null) {
      side.close();
    }
  }

  /** Returns the nanoseconds that it took. */
  private long play(Side side, Pattern pattern, long count, @Nullable Histogram pings) {
    if (!place.server() && pattern.pauseNanos() > 0) {
      return medianAfterPauses(side, pattern.pauseNanos(), count) * count;
    }
    Senders senders =
        place.server() || pattern.threads() == 0 ? null : new Senders(side, pattern, count);
    long start = System.nanoTime();
    if (place.server() && pattern.oneWay()) {
      pull(side, count);
      pong(side, 1);
    } else if (place.server()) {
      pong(side, count);
    } else if (senders != null) {
      senders.release();
      ping(side, 1);
    } else if (pattern.oneWay()) {
      push(side, count);
      ping(side, 1);
    } else if (pings != null) {
      pingTimed(side, count, pings);
    } else {
      ping(side, count);
    }
    return System.nanoTime() - start;
  }

  private static void ping(Side side, long count) {
    for (long i = 0; i < count; i++) {
      side.ping();
    }
  }

  private static void pingTimed(Side side, long count, Histogram pings) {
    long before = System.nanoTime();
    for (long i = 0; i < count; i++) {
      side.ping();
      long now = System.nanoTime();
      pings.recordValue(now - before);
      before = now;
    }
  }

  private static long medianAfterPauses(Side side, long pauseNanos, long count) {
    long[] times = new long[Math.toIntExact(count)];
    for (int i = 0; i < times.length; i++) {
      long wakeUp = System.nanoTime() + pauseNanos;
      // A permit that the last join left over would cut a single park short.
      for (long left = pauseNanos; left > 0; left = wakeUp - System.nanoTime()) {
        LockSupport.parkNanos(left);
      }
      long start = System.nanoTime();
      side.ping();
      times[i] = System.nanoTime() - start;
    }
    Arrays.sort(times);
    return times[times.length / 2];
  }

  private static void pong(Side side, long count) {
    for (long i = 0; i < count; i++) {
      side.pong();
    }
    side.drain();
  }

  private static void push(Side side, long count) {
    for (long i = 0; i < count; i++) {
      side.push();
    }
    side.drain();
  }

  private static void pull(Side side, long count) {
    for (long i = 0; i < count; i++) {
      side.pull();
    }
    side.drain();
  }

  private long allocatedBytes() {
    return hasThreads
        ? threads.getTotalThreadAllocatedBytes()
        : threads.getCurrentThreadAllocatedBytes();
  }
}
