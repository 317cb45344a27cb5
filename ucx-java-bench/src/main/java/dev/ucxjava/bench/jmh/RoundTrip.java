package dev.ucxjava.bench.jmh;

import dev.ucxjava.Wire;
import dev.ucxjava.bench.run.LocalPlayer;
import dev.ucxjava.bench.run.Match;
import dev.ucxjava.bench.run.RemotePlayer;
import dev.ucxjava.bench.side.Place;
import dev.ucxjava.bench.side.Side;
import dev.ucxjava.bench.side.Workload;
import dev.ucxjava.bench.side.Workload.Api;
import dev.ucxjava.bench.side.Workload.Stack;
import dev.ucxjava.cli.Sizes;
import dev.ucxjava.cli.transfer.MessageMemory;
import dev.ucxjava.cli.transfer.SecretFile;
import dev.ucxjava.cli.transfer.UcxOptions;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;
import picocli.CommandLine;

/**
 * One operation is a message to another JVM and its answer, a get, or a put and its flush. So the
 * score of a message is twice the one-way latency, and its allocation that of a send and a receive.
 */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MICROSECONDS)
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 5, time = 500, timeUnit = TimeUnit.MILLISECONDS)
@Fork(
    value = 1,
    jvmArgsPrepend = {
      "--enable-native-access=ALL-UNNAMED",
      "--sun-misc-unsafe-memory-access=allow"
    })
@SuppressWarnings("NullAway.Init") // JMH sets the parameters, and then calls the set-up
public class RoundTrip {
  private static final Duration TIMEOUT = Duration.ofHours(1);

  /** What is measured. */
  public enum Operation {
    TAG(Stack.FUTURES, Api.TAG),
    AM(Stack.FUTURES, Api.AM),
    REQUEST(Stack.FUTURES, Api.REQUEST),
    STREAM(Stack.FUTURES, Api.STREAM),
    GET(Stack.FUTURES, Api.GET),
    PUT(Stack.FUTURES, Api.PUT),
    POLLER_TAG(Stack.POLLER, Api.TAG),
    POLLER_AM(Stack.POLLER, Api.AM),
    JUCX_TAG(Stack.JUCX, Api.TAG);

    private final Stack stack;
    private final Api api;

    Operation(Stack stack, Api api) {
      this.stack = stack;
      this.api = api;
    }
  }

  @Param public Operation operation;

  @Param({"8", "1m"})
  public String size;

  /** Or {@code cuda}, for the library's messages. */
  @Param("host")
  public String memory;

  private Match match;
  private Side side;

  @Setup
  public void connect() {
    var options =
        CommandLine.populateCommand(
            new MessageMemory.Options(), "--memory=" + memory.toUpperCase(Locale.ROOT));
    if (options.onDevice() && !operation.stack.isOurs()) {
      throw new IllegalArgumentException(operation + " is measured on host memory only");
    }
    var loopback = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    UcxOptions ucx = new UcxOptions();
    ucx.bindTo(loopback.getAddress(), Wire.MANAGED);
    Map<String, String> settings = ucx.asMap();

    LocalPlayer client =
        new LocalPlayer(new Place(false, loopback, settings, new SecretFile(), options));
    match = new Match(client, RemotePlayer.startServer(settings, options.arguments(), TIMEOUT));
    match.connect(Workload.of(operation.stack, operation.api));
    System.out.println("over " + match.prepare(Sizes.parse(size)));
    match.answerForEver();
    side = client.side();
  }

  @Benchmark
  public void ping() {
    side.ping();
  }

  @TearDown
  public void close() {
    match.close();
  }
}
