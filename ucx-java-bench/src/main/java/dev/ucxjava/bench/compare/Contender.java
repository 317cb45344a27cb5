package dev.ucxjava.bench.compare;

import dev.ucxjava.bench.run.Run.Pattern;
import dev.ucxjava.bench.side.Workload;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One of the things that a row measures. */
sealed interface Contender {
  String name();

  /** What {@code --only} calls it. */
  Family family();

  /** The contenders that differ only in their set-up. */
  enum Family {
    POLLER,
    FUTURES,
    FFM,
    C,
    JUCX,
    SOCKETS
  }

  /**
   * Two JVMs.
   *
   * @param pattern replaces that of the row
   * @param onSocket whether the library takes its socket lane, whatever the row's settings
   */
  record Java(String name, Workload workload, @Nullable Pattern pattern, boolean onSocket)
      implements Contender {
    Java(String name, Workload workload) {
      this(name, workload, null);
    }

    Java(String name, Workload workload, @Nullable Pattern pattern) {
      this(name, workload, pattern, false);
    }

    Java touching() {
      return new Java(name, workload.withTouch(), pattern, onSocket);
    }

    Java overSocket() {
      return new Java(name + ", socket lane", workload, pattern, true);
    }

    @Override
    public Family family() {
      return switch (workload.stack()) {
        case POLLER -> Family.POLLER;
        case FUTURES -> Family.FUTURES;
        case BARE_FFM -> Family.FFM;
        case JUCX -> Family.JUCX;
        case UNIX_SOCKET, TCP_SOCKET -> Family.SOCKETS;
      };
    }
  }

  /**
   * Two runs of {@code ucx_perftest}.
   *
   * @param test what its {@code -t} takes
   * @param tuned whether it has the library's settings and peer-failure detection
   */
  record Perftest(String name, String test, boolean tuned) implements Contender {
    @Override
    public Family family() {
      return Family.C;
    }
  }

  /**
   * A JVM with two workers that are connected and have nothing to do.
   *
   * @param settings the UCX options that choose the lane
   */
  record Idle(String name, Map<String, String> settings) implements Contender {
    @Override
    public Family family() {
      return Family.FUTURES;
    }
  }

  /** A new JVM, timed until its first message has been answered. */
  record StartUp(String name) implements Contender {
    @Override
    public Family family() {
      return Family.FUTURES;
    }
  }
}
