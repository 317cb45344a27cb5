package dev.ucxjava.bench.compare;

import dev.ucxjava.bench.run.Run.Pattern;
import dev.ucxjava.bench.run.Sample;

/** A contender with its processes. It uses next to no processor time between calls. */
interface Entrant extends AutoCloseable {
  /** Gets ready for rounds at that size. */
  void prepare(long size);

  Sample round();

  /** What the last round ran on. */
  String transport();

  /** Frees the buffers of the last size. */
  default void release() {}

  @Override
  default void close() {}

  /** Returns without waiting, so that the processes of a row start side by side. */
  static Entrant start(Contender contender, Pattern pattern, Stage stage) {
    return switch (contender) {
      case Contender.Java java -> {
        Stage ours = java.onSocket() ? stage.onSocket() : stage;
        yield new JavaEntrant(
            java.workload(),
            java.pattern() == null ? pattern : java.pattern(),
            java.workload().stack().isOurs() ? ours : stage.forRivals());
      }
      case Contender.Perftest perftest -> new PerftestEntrant(perftest, stage.forRivals());
      case Contender.Idle idle -> new IdleEntrant(stage.with(idle.settings()));
      case Contender.StartUp _ -> new StartUpEntrant(stage);
    };
  }
}
