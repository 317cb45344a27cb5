package dev.ucxjava.bench.compare;

import dev.ucxjava.bench.report.ProgressBar;
import dev.ucxjava.cli.Failure;
import dev.ucxjava.cli.Sizes;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;

/** Measures one row. The contenders take turns, so that a change in the machine's mood hits all. */
final class Contest implements AutoCloseable {
  /** Above this, only one contender at a time has its four buffers. */
  private static final long SHARES_MEMORY = 256 << 20;

  private static final int ROUNDS_WHEN_HUGE = 3;

  private final Row row;
  private final int rounds;
  private final ProgressBar progress;
  private final List<Lane> lanes = new ArrayList<>();
  private final List<Figure> figures = new ArrayList<>();
  private final List<String> failures = new ArrayList<>();
  private double done;

  private static final class Lane {
    final String name;
    final Entrant entrant;
    final List<Double> values = new ArrayList<>();
    boolean failed;

    Lane(String name, Entrant entrant) {
      this.name = name;
      this.entrant = entrant;
    }
  }

  Contest(Row row, int rounds, ProgressBar progress) {
    this.row = row;
    this.rounds = rounds;
    this.progress = progress;
  }

  /** A contender that fails is named in the result, and the others go on. */
  RowResult run(Stage stage) {
    for (Contender contender : row.contenders()) {
      lanes.add(new Lane(contender.name(), Entrant.start(contender, row.pattern(), stage)));
    }
    for (long size : row.sizes()) {
      if (size <= SHARES_MEMORY) {
        measure(lanes, size, rounds);
      } else {
        lanes.forEach(lane -> measureAlone(lane, size));
      }
    }
    return RowResult.of(row, figures, failures);
  }

  @Override
  public void close() {
    lanes.forEach(lane -> lane.entrant.close());
  }

  private void measureAlone(Lane lane, long size) {
    measure(List.of(lane), size, Math.min(rounds, ROUNDS_WHEN_HUGE));
    if (size == row.sizes().getLast()) {
      // The library's pool could keep the memory.
      lane.entrant.close();
    } else {
      attempt(lane, size, Entrant::release);
    }
  }

  private void measure(List<Lane> group, long size, int turns) {
    double step = 1.0 / (row.sizes().size() * lanes.size() * (turns + 1));
    for (Lane lane : group) {
      lane.values.clear();
      attempt(lane, size, entrant -> entrant.prepare(size));
      done += step;
    }
    List<Lane> order = new ArrayList<>(group);
    for (int round = 0; round < turns; round++) {
      for (Lane lane : order) {
        attempt(lane, size, entrant -> lane.values.add(row.metric().of(entrant.round())));
        done += step;
      }
      Collections.rotate(order, 1);
    }
    for (Lane lane : group) {
      if (!lane.failed) {
        figures.add(Figure.of(lane.name, size, lane.entrant.transport(), lane.values));
      }
    }
  }

  private void attempt(Lane lane, long size, Consumer<Entrant> action) {
    if (lane.failed) {
      return;
    }
    progress.show(Math.min(done, 1), row.name() + ", " + Sizes.format(size) + ": " + lane.name);
    try {
      action.accept(lane.entrant);
    } catch (Failure e) {
      lane.failed = true;
      lane.entrant.close();
      failures.add(lane.name + " at " + Sizes.format(size) + ": " + e.getMessage());
    }
  }
}
