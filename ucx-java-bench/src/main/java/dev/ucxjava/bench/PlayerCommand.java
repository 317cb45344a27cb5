package dev.ucxjava.bench;

import dev.ucxjava.bench.run.PlayerServer;
import dev.ucxjava.bench.side.UcxSettings;
import dev.ucxjava.cli.transfer.MessageMemory;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** The child process that the benchmarks start for a side on this host. */
@Command(name = "player", hidden = true)
final class PlayerCommand implements Callable<Integer> {
  private enum Role {
    CLIENT,
    SERVER
  }

  @Parameters private Role role = Role.SERVER;
  @Mixin private UcxSettings settings = new UcxSettings();
  @Mixin private MessageMemory.Options memory = new MessageMemory.Options();

  @Spec
  @SuppressWarnings("NullAway.Init")
  private CommandSpec spec;

  @Override
  public Integer call() throws IOException {
    new PlayerServer(role == Role.SERVER, _ -> {}, settings.asGiven(), memory)
        .serveOnce(
            new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
            spec.commandLine().getOut());
    return 0;
  }
}
