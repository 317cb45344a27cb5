package dev.ucxjava.bench;

import dev.ucxjava.bench.run.PlayerServer;
import dev.ucxjava.cli.transfer.MessageMemory;
import dev.ucxjava.cli.transfer.SecretFile;
import dev.ucxjava.cli.transfer.UcxOptions;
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
  @Mixin private UcxOptions settings = new UcxOptions();
  @Mixin private SecretFile secret = new SecretFile();
  @Mixin private MessageMemory.Options memory = new MessageMemory.Options();

  @Spec
  @SuppressWarnings("NullAway.Init")
  private CommandSpec spec;

  @Override
  public Integer call() throws IOException {
    new PlayerServer(role == Role.SERVER, _ -> {}, settings.asMap(), secret, memory)
        .serveOnce(
            new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
            spec.commandLine().getOut());
    return 0;
  }
}
