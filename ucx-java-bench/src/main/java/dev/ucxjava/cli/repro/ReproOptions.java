package dev.ucxjava.cli.repro;

import dev.ucxjava.cli.Sizes;
import dev.ucxjava.cli.transfer.CommonOptions;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** What {@code repro} and the processes that it starts all know. */
final class ReproOptions {
  /** Where the sender makes its buffer, relative to the task that sends it. */
  enum Placement {
    BEFORE,
    INSIDE,
    ALTERNATE
  }

  @Option(
      names = "--bytes",
      paramLabel = "SIZE",
      converter = Sizes.class,
      description = "The size of the message. Default: ${DEFAULT-VALUE}.")
  long bytes = CommonOptions.DEFAULT_BYTES;

  @Option(
      names = "--buffer",
      paramLabel = "before|inside|alternate",
      description = "Make the buffer before or inside the sending task. Default: alternate.")
  Placement buffer = Placement.ALTERNATE;

  @Option(
      names = "--port",
      paramLabel = "PORT",
      description = "The one port of all listeners. Default: a free one.")
  int port;

  @Option(
      names = "--provoke-hang",
      description = "Send to the wrong tag or id, to see how a hang is reported.")
  boolean provokeHang;

  @Mixin CommonOptions common = new CommonOptions();

  /** Where that iteration makes its buffer; never {@code ALTERNATE}. */
  Placement placement(int iteration) {
    if (buffer != Placement.ALTERNATE) {
      return buffer;
    }
    return iteration % 2 == 1 ? Placement.BEFORE : Placement.INSIDE;
  }

  List<String> arguments() {
    List<String> arguments = new ArrayList<>(common.arguments());
    arguments.addAll(List.of("--bytes=" + bytes, "--buffer=" + buffer, "--port=" + port));
    if (provokeHang) {
      arguments.add("--provoke-hang");
    }
    return arguments;
  }
}
