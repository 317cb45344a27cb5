package dev.ucxjava.internal.lane;

import java.util.concurrent.Executor;

/** Makes the network of an engine. For any thread. */
public interface Networks {
  PlainNetwork plain(boolean detectsFailures);

  /** {@code later} runs what must not hold the engine. */
  ManagedNetwork managed(ManagedNetwork.Terms terms, Executor later);
}
