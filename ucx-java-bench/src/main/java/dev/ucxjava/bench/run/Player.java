package dev.ucxjava.bench.run;

import dev.ucxjava.bench.side.Workload;

/** The client or the server of a {@link Match}, in this process or another. */
public interface Player extends AutoCloseable {
  /** Makes the side, and returns its offer. */
  String open(Workload workload);

  void connect(String offer);

  void prepare(long size);

  Sample run(Run run);

  /** Waits until its JIT compilers are idle, and returns the milliseconds they have worked. */
  long settle();

  /** Checks the last message, and returns the transport that it took. */
  String check();

  @Override
  void close();
}
