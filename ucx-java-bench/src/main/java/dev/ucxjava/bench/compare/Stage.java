package dev.ucxjava.bench.compare;

import dev.ucxjava.cli.Child;
import dev.ucxjava.cli.Main;
import dev.ucxjava.cli.transfer.UcxOptions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * What all the contenders of a row share, and the processes that are made from it.
 *
 * @param settings UCX options, without {@code UCX_}
 * @param libraryDefaults where the library departs from UCX's defaults under those
 * @param jvmOptions for every JVM
 * @param roundTime about how long each timed run takes
 * @param warmUpLimit the longest wait for the JIT compilers, at each size
 * @param timeout the longest wait for a process
 */
record Stage(
    Installation ucx,
    Map<String, String> settings,
    Map<String, String> libraryDefaults,
    List<String> jvmOptions,
    Duration roundTime,
    Duration warmUpLimit,
    Duration timeout) {
  /** A growing heap faults its pages in for minutes, which a long-running service has behind it. */
  private static final List<String> SETTLED_HEAP =
      List.of("-Xms128m", "-Xmx128m", "-XX:+AlwaysPreTouch", "-XX:MaxDirectMemorySize=64g");

  /** {@code TLS=self} leaves the library its socket, and would leave a rival on UCX nothing. */
  static Map<String, String> forRivals(Map<String, String> settings) {
    Map<String, String> theirs = new LinkedHashMap<>(settings);
    theirs.replace("TLS", "self", "tcp");
    return theirs;
  }

  Stage forRivals() {
    return with(forRivals(settings));
  }

  /** The same, with the library on its socket lane. */
  Stage onSocket() {
    return with(Map.of("TLS", "self"));
  }

  Stage with(Map<String, String> changes) {
    Map<String, String> changed = new LinkedHashMap<>(settings);
    changed.putAll(changes);
    return new Stage(ucx, changed, libraryDefaults, jvmOptions, roundTime, warmUpLimit, timeout);
  }

  /** A JVM that is to be measured in its steady state. */
  ProcessBuilder settledJava(List<String> arguments, boolean tuned) {
    return java(SETTLED_HEAP, arguments, tuned);
  }

  /** This program. Only the library takes {@code --set}; the rivals read the environment. */
  ProcessBuilder java(List<String> arguments, boolean tuned) {
    return java(List.of(), arguments, tuned);
  }

  /** Another main class, which has the settings in its environment. */
  ProcessBuilder program(Class<?> main, List<String> arguments) {
    ProcessBuilder program = java(List.of(), false);
    List<String> command = program.command();
    command.subList(command.indexOf(Main.class.getName()), command.size()).clear();
    command.add(main.getName());
    command.addAll(arguments);
    return program;
  }

  private ProcessBuilder java(List<String> heap, List<String> arguments, boolean tuned) {
    List<String> options = new ArrayList<>(heap);
    options.addAll(jvmOptions);
    options.add("-Ducxjava.library.path=" + ucx.libraries());
    // JUCX looks there, and must not find another UCX.
    options.add("-Djava.library.path=" + ucx.libraries());
    List<String> all = new ArrayList<>(arguments);
    all.addAll(UcxOptions.arguments(settings));

    return withSettings(Child.self(options, all), tuned);
  }

  ProcessBuilder withSettings(ProcessBuilder process, boolean tuned) {
    Map<String, String> environment = process.environment();
    settings.forEach((key, value) -> environment.put("UCX_" + key, value));
    libraryDefaults.forEach(
        (key, value) -> {
          // The loader sets that one for every JVM, only where it would do nothing but delay the
          // start.
          if (tuned || key.equals("MEM_EVENTS")) {
            environment.put("UCX_" + key, value);
          }
        });
    environment.putIfAbsent("UCX_WARN_UNUSED_ENV_VARS", "n");
    return process;
  }

  /** How many iterations fill a round. */
  long countFor(double nanosEach) {
    return Math.max(1, (long) (roundTime.toNanos() / nanosEach));
  }
}
