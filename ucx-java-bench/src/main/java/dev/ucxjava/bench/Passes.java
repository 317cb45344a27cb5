package dev.ucxjava.bench;

import dev.ucxjava.bench.BenchReport.Result;
import dev.ucxjava.bench.report.ProgressBar;
import dev.ucxjava.bench.run.LocalPlayer;
import dev.ucxjava.bench.run.Match;
import dev.ucxjava.bench.run.Run;
import dev.ucxjava.bench.run.Run.Pattern;
import dev.ucxjava.bench.side.Workload;
import dev.ucxjava.cli.Sizes;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/**
 * Measures each size three times: a ping-pong for the mean, another for the percentiles, whose
 * clock readings would distort the mean, and a one-way stream for bandwidth and rate.
 */
final class Passes {
  private static final int PER_SIZE = 3;
  private static final double PASS_NANOS = 3e8;
  private static final Duration WARM_UP_LIMIT = Duration.ofSeconds(3);

  /** A pass is cut into runs of about this length, for the progress bar and the timeout. */
  private static final double RUN_NANOS = 1e8;

  private final Match match;
  private final LocalPlayer client;
  private final Workload workload;
  private final Counts counts;
  private final ProgressBar progress;
  private int passesDone;
  private int passesInAll;

  /** The iterations of each pass and of its warm-up; null lets the time decide. */
  record Counts(@Nullable Long timed, @Nullable Long warmUp) {}

  private record Pace(long count, double nanosEach) {}

  Passes(Match match, LocalPlayer client, Workload workload, Counts counts, ProgressBar progress) {
    this.match = match;
    this.client = client;
    this.workload = workload;
    this.counts = counts;
    this.progress = progress;
  }

  List<Result> measure(List<Long> sizes) {
    passesInAll = sizes.size() * PER_SIZE;
    List<Result> results = new ArrayList<>();
    for (long size : sizes) {
      results.add(measure(size));
    }
    return results;
  }

  private Result measure(long size) {
    String label = Sizes.format(size);
    String transport = match.prepare(size);
    Pace pings = warmUp(Pattern.PING_PONG);
    double mean = pass(Pattern.PING_PONG, pings, label + ", mean latency");

    Histogram histogram = new Histogram(3);
    client.recordInto(histogram);
    var _ = warmUp(Pattern.PING_PONG);
    histogram.reset();
    var _ = pass(Pattern.PING_PONG, pings, label + ", percentiles");
    client.recordInto(null);

    double perSecond = 1e9 / pass(Pattern.ONE_WAY, warmUp(Pattern.ONE_WAY), label + ", bandwidth");
    double toMicros = 1e3 * workload.api().messagesPerPing();
    return new Result(
        size,
        transport,
        pings.count(),
        mean / 1e3,
        histogram.getValueAtPercentile(50) / toMicros,
        histogram.getValueAtPercentile(99) / toMicros,
        histogram.getValueAtPercentile(99.9) / toMicros,
        perSecond * size * workload.frames(),
        perSecond);
  }

  private Pace warmUp(Pattern pattern) {
    progress.show((double) passesDone / passesInAll, "warming up");
    Long given = counts.warmUp();
    double nanosEach;
    if (given == null) {
      nanosEach = match.warmUp(pattern, WARM_UP_LIMIT);
    } else {
      // The pace of a pass has to be learnt from something.
      long count = Math.max(1, given);
      long start = System.nanoTime();
      var _ = match.run(new Run(pattern, count, 0));
      nanosEach = (double) (System.nanoTime() - start) / count;
    }
    Long timed = counts.timed();
    return new Pace(timed != null ? timed : (long) Math.ceil(PASS_NANOS / nanosEach), nanosEach);
  }

  /** Returns the mean nanoseconds per message. */
  private double pass(Pattern pattern, Pace pace, String activity) {
    long runLength = (long) Math.ceil(RUN_NANOS / pace.nanosEach());
    double nanos = 0;
    for (long done = 0; done < pace.count(); done += runLength) {
      progress.show((passesDone + (double) done / pace.count()) / passesInAll, activity);
      long count = Math.min(runLength, pace.count() - done);
      // Without a lead-in, the first message would wait for the server to be told.
      nanos +=
          count * match.run(new Run(pattern, count, Math.max(1, count / 50))).nanosPerMessage();
    }
    passesDone++;
    return nanos / pace.count();
  }
}
