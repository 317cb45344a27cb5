package dev.ucxjava.cli;

import dev.ucxjava.bench.BenchCommand;
import dev.ucxjava.cli.demo.DemoCommand;
import dev.ucxjava.cli.doctor.DoctorCommand;
import dev.ucxjava.cli.listen.ListenCommand;
import dev.ucxjava.cli.repro.ReproCommand;
import dev.ucxjava.cli.send.SendCommand;
import dev.ucxjava.soak.SoakCommand;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** Parses the arguments, runs a command, and turns its outcome into an exit status. */
@Command(
    name = "ucx-java",
    description = "UCX for the JVM: try it, test a link with it, and measure it.",
    mixinStandardHelpOptions = true,
    versionProvider = Main.Version.class,
    scope = ScopeType.INHERIT,
    sortOptions = false,
    usageHelpAutoWidth = true,
    footer = "%nExit status: 0 done, 1 failed, 2 wrong usage, 3 timed out.")
public final class Main {
  private static final List<Class<?>> COMMANDS =
      List.of(
          DemoCommand.class,
          ListenCommand.class,
          SendCommand.class,
          ReproCommand.class,
          SoakCommand.class,
          BenchCommand.class,
          DoctorCommand.class);

  private Main() {}

  public static void main(String[] arguments) {
    ParentWatch.startIfChild();
    int status;
    try {
      status = commandLine(arguments).execute(arguments);
    } catch (OutOfMemoryError e) {
      status = Failure.of(e).print();
    }
    System.exit(status);
  }

  static CommandLine commandLine(String... arguments) {
    CommandLine main = new CommandLine(new Main());
    commandsFor(arguments).forEach(main::addSubcommand);
    return main.setCaseInsensitiveEnumValuesAllowed(true)
        .setExpandAtFiles(false)
        .registerConverter(Duration.class, Durations::parse)
        .registerConverter(InetSocketAddress.class, Addresses::parse)
        .setParameterExceptionHandler((wrong, _) -> reportUsage(wrong))
        .setExecutionExceptionHandler(
            (thrown, command, _) -> Failure.of(thrown).print(command.getErr()));
  }

  /** Only the one that is named, if one is: reading a command's options slows every start. */
  private static List<Class<?>> commandsFor(String[] arguments) {
    for (Class<?> command : COMMANDS) {
      if (arguments.length > 0
          && command.getAnnotation(Command.class).name().equals(arguments[0])) {
        return List.of(command);
      }
    }
    return COMMANDS;
  }

  private static int reportUsage(ParameterException wrong) {
    CommandLine command = wrong.getCommandLine();
    command.getErr().println("ucx-java: " + wrong.getMessage());
    if (!command.getSubcommands().isEmpty() && command.getUnmatchedArguments().isEmpty()) {
      command.usage(command.getErr());
    } else {
      UnmatchedArgumentException.printSuggestions(wrong, command.getErr());
      command.getErr().printf("See '%s --help'.%n", command.getCommandSpec().qualifiedName());
    }
    return Failure.WRONG_USAGE;
  }

  static final class Version implements IVersionProvider {
    @Override
    public String[] getVersion() {
      String version = Main.class.getPackage().getImplementationVersion();
      return new String[] {"ucx-java " + (version == null ? "(not packaged)" : version)};
    }
  }
}
