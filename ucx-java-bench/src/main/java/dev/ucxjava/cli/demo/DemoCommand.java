package dev.ucxjava.cli.demo;

import dev.ucxjava.Context;
import dev.ucxjava.cli.Sizes;
import dev.ucxjava.cli.selftest.SelfTest;
import dev.ucxjava.cli.selftest.SelfTestServer;
import dev.ucxjava.cli.transfer.ConnectionOptions;
import java.time.Duration;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "demo",
    description = "Start a second process, move and check data, and show the speed.")
public final class DemoCommand implements Runnable {
  private static final Duration TIME_PER_MEASUREMENT = Duration.ofSeconds(1);

  @Option(names = "--serve", hidden = true)
  private boolean serve;

  @Mixin private ConnectionOptions options = new ConnectionOptions();

  @Override
  public void run() {
    options.keepToLoopback();
    if (serve) {
      SelfTestServer.serve(options);
      return;
    }
    try (Context context = options.newContext()) {
      SelfTest.Result result = SelfTest.run(context, options, TIME_PER_MEASUREMENT);
      String checked = Sizes.format(SelfTest.CHECKED_SIZE) + " there and back, intact";
      print("UCX", context.ucxVersion());
      print("processes", ProcessHandle.current().pid() + " and " + result.peerPid());
      print("transport", result.transportNames());
      result.deviceRoute().ifPresent(route -> print("route", route));
      print("tag message", checked);
      print("active message", checked);
      print("latency", SelfTest.describeLatency(result.latencyNanos()));
      print("bandwidth", SelfTest.describeBandwidth(result.bytesPerSecond()));
    }
  }

  private static void print(String label, Object value) {
    System.out.printf("%-16s%s%n", label, value);
  }
}
