package dev.ucxjava.bench.jmh;

import dev.ucxjava.cli.Failure;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.ChainedOptionsBuilder;
import org.openjdk.jmh.runner.options.CommandLineOptionException;
import org.openjdk.jmh.runner.options.CommandLineOptions;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import picocli.CommandLine.Command;
import picocli.CommandLine.Unmatched;

/** {@code ucx-java bench jmh}. */
@Command(
    name = "jmh",
    description = {
      "Run the JMH benchmarks, with allocation per operation.",
      "JMH's own options may follow, as in: -p operation=TAG,JUCX_TAG -p size=8 -p memory=host"
    })
public final class JmhCommand implements Callable<Integer> {
  @Unmatched private List<String> arguments = new ArrayList<>();

  @Override
  public Integer call() {
    Jmh.run(arguments);
    return 0;
  }

  /** Apart, so that the other commands do not load JMH when the parser inspects this one. */
  private static final class Jmh {
    static void run(List<String> arguments) {
      try {
        CommandLineOptions given = new CommandLineOptions(arguments.toArray(String[]::new));
        ChainedOptionsBuilder options =
            new OptionsBuilder()
                .parent(given)
                .shouldFailOnError(given.shouldFailOnError().orElse(true));
        if (given.getProfilers().isEmpty()) {
          options.addProfiler(GCProfiler.class);
        }
        new Runner(options.build()).run();
      } catch (CommandLineOptionException e) {
        throw Failure.wrongUsage("JMH: " + e.getMessage());
      } catch (RunnerException e) {
        throw Failure.failed(
            "JMH: " + (e.getMessage() == null ? "no benchmark matches" : e.getMessage()));
      }
    }
  }
}
