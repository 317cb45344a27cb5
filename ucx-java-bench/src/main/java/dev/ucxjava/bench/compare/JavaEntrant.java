package dev.ucxjava.bench.compare;

import dev.ucxjava.bench.run.Match;
import dev.ucxjava.bench.run.RemotePlayer;
import dev.ucxjava.bench.run.Run;
import dev.ucxjava.bench.run.Run.Pattern;
import dev.ucxjava.bench.run.Sample;
import dev.ucxjava.bench.side.Workload;
import dev.ucxjava.bench.side.Workload.Buffers;
import java.time.Duration;
import java.util.Collections;
import java.util.List;

/** Two JVMs of its own, so that no other contender's profile shapes its compiled code. */
final class JavaEntrant implements Entrant {
  /** From here on a message takes so long that compiled code makes no difference. */
  private static final long NEEDS_NO_JIT = 4 << 20;

  /** From here on messages are so few that the compilers would trickle on, for no visible gain. */
  private static final long NEEDS_LITTLE_JIT = 256 << 10;

  private static final Duration SHORT_WARM_UP = Duration.ofSeconds(4);

  /** Long enough for the library to fall asleep, and short enough to get that path compiled. */
  private static final Pattern NAPS = Pattern.afterIdle(400_000);

  private static final long FEWEST_PAUSES = 3;

  /** With fewer messages each, a turn would time the waking of its threads. */
  private static final long FEWEST_PER_THREAD = 200;

  private final Workload workload;
  private final Pattern pattern;
  private final Stage stage;
  private final Match match;
  private boolean connected;
  private String transport = "";
  private long count;

  JavaEntrant(Workload workload, Pattern pattern, Stage stage) {
    this.workload = workload;
    this.pattern = pattern;
    this.stage = stage;
    match = new Match(start("client"), start("server"));
  }

  @Override
  public void prepare(long size) {
    if (!connected) {
      match.connect(workload);
      connected = true;
    }
    transport = match.prepare(size);
    Duration limit = warmUpLimit(size);
    if (pattern.pauseNanos() > 0) {
      var _ = match.warmUp(Pattern.PING_PONG, limit);
      var _ = match.warmUp(NAPS, limit);
      count = Math.max(FEWEST_PAUSES, 3 * stage.countFor((double) pattern.pauseNanos()));
    } else {
      count = countFor(match.warmUp(pattern, limit));
    }
  }

  @Override
  public Sample round() {
    long start = System.nanoTime();
    Sample sample = match.run(Run.of(pattern, count));
    if (pattern.pauseNanos() == 0) {
      // The warm-up may have misjudged the pace.
      count = countFor((double) (System.nanoTime() - start) / count);
    }
    // A late compilation would otherwise run in the next contender's turn.
    var _ = match.settle();
    return sample;
  }

  @Override
  public String transport() {
    return transport;
  }

  @Override
  public void release() {
    match.allocate(0);
  }

  @Override
  public void close() {
    match.close();
  }

  private Duration warmUpLimit(long size) {
    boolean movesNoBytes = workload.buffers() == Buffers.HANDOVER && !workload.touch();
    if (size < NEEDS_LITTLE_JIT || movesNoBytes) {
      return stage.warmUpLimit();
    }
    // The loops that touch the bytes are Java's at any size.
    return size < NEEDS_NO_JIT || workload.touch()
        ? Collections.min(List.of(stage.warmUpLimit(), SHORT_WARM_UP))
        : Duration.ZERO;
  }

  private long countFor(double nanosEach) {
    return Math.max(FEWEST_PER_THREAD * pattern.threads(), stage.countFor(nanosEach));
  }

  private RemotePlayer start(String role) {
    ProcessBuilder process =
        stage.settledJava(List.of("bench", "player", role), workload.detectFailure());
    return RemotePlayer.start(process, stage.timeout());
  }
}
