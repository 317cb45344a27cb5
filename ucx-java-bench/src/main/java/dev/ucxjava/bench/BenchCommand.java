package dev.ucxjava.bench;

import dev.ucxjava.Wire;
import dev.ucxjava.bench.compare.CompareCommand;
import dev.ucxjava.bench.jmh.JmhCommand;
import dev.ucxjava.bench.report.Format;
import dev.ucxjava.bench.report.Machine;
import dev.ucxjava.bench.report.ProgressBar;
import dev.ucxjava.bench.run.LocalPlayer;
import dev.ucxjava.bench.run.Match;
import dev.ucxjava.bench.run.PlayerServer;
import dev.ucxjava.bench.run.RemotePlayer;
import dev.ucxjava.bench.run.SizeList;
import dev.ucxjava.bench.side.Place;
import dev.ucxjava.bench.side.Workload;
import dev.ucxjava.bench.side.Workload.Api;
import dev.ucxjava.bench.side.Workload.Buffers;
import dev.ucxjava.bench.side.Workload.Stack;
import dev.ucxjava.cli.Failure;
import dev.ucxjava.cli.transfer.MessageMemory;
import dev.ucxjava.cli.transfer.SecretFile;
import dev.ucxjava.cli.transfer.UcxOptions;
import dev.ucxjava.internal.loader.UcxLibrary;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** {@code ucx-java bench}. */
@Command(
    name = "bench",
    description =
        "Measure latency, bandwidth and message rate between two processes, on one host or two.",
    subcommands = {CompareCommand.class, JmhCommand.class, PlayerCommand.class})
public final class BenchCommand implements Callable<Integer> {
  private static final int LAST_PORT = 65_535;

  private enum Progress {
    FUTURES,
    POLLER
  }

  private enum Wait {
    SLEEP,
    SPIN
  }

  @Option(
      names = "--server-only",
      description = "Serve one client, which chooses what is measured.")
  private boolean serverOnly;

  @Option(names = "--client-only", description = "Measure against a --server-only.")
  private boolean clientOnly;

  @Option(
      names = {"--host", "--server-address"},
      description = "Where that server listens. Default: 127.0.0.1.")
  private String host = "127.0.0.1";

  @Option(names = "--port", description = "Its port. Default: 9093.")
  private int port = 9093;

  @Option(
      names = {"--size", "--n-bytes"},
      paramLabel = "SIZES",
      converter = SizeList.Converter.class,
      description = "Of each buffer: " + SizeList.SYNTAX + " Default: 8,8k,1m.")
  private SizeList sizes = new SizeList(List.of(8L, 8L << 10, 1L << 20));

  @Option(
      names = {"--iterations", "--n-iter"},
      paramLabel = "N",
      description = "For each pass. Default: as many as take 0.3 s.")
  private @Nullable Long iterations;

  @Option(
      names = {"--warm-up", "--n-warmup-iter"},
      paramLabel = "N",
      description = "Iterations before each pass. Default: until the JIT compilers finish.")
  private @Nullable Long warmUp;

  @Option(
      names = "--api",
      paramLabel = "API",
      description = "tag (the default), am, request, stream, get or put.")
  private Api api = Api.TAG;

  @Option(
      names = "--progress",
      paramLabel = "futures|poller",
      description = "A worker with join() (the default), or a poller.")
  private Progress progress = Progress.FUTURES;

  @Option(
      names = "--wait",
      paramLabel = "sleep|spin",
      description = "Default: futures sleep after a short spin, and a poller spins.")
  private @Nullable Wait wait;

  @Option(
      names = {"--buffers", "--n-buffers"},
      paramLabel = "N",
      description = "Buffers per message. Default: 1.")
  private int frames = 1;

  @Option(
      names = "--pages",
      paramLabel = "N",
      description = "For get and put: shuffled pages of --size in each call. Default: 1.")
  private int pages = 1;

  @Option(names = "--page-by-page", description = "Make a call for each of those pages instead.")
  private boolean pageByPage;

  @Option(
      names = "--allocation",
      paramLabel = "KIND",
      description =
          "reused (the default); fresh for each message; pooled receives; heap sends; service, which is the last two; handOver; or reused from an arena or borrowed.")
  private Buffers buffers = Buffers.REUSED;

  @Option(names = "--reuse-alloc", description = "The same as --allocation reused.")
  private boolean reuse;

  @Option(
      names = "--window",
      paramLabel = "N",
      description = "Unfinished sends in the bandwidth pass. Default: 32.")
  private @Nullable Integer window;

  @Option(
      names = "--posted",
      paramLabel = "N",
      description = "Unfinished receives in that pass. Default: the window.")
  private @Nullable Integer posted;

  @Option(
      names = "--touch",
      description =
          "Write every byte before each send, and read it after each receive. Makes the window 1.")
  private boolean touch;

  @Mixin private MessageMemory.Options memory = new MessageMemory.Options();

  @Option(
      names = "--server-memory",
      paramLabel = "host|cuda",
      description = "The --memory of the server that this starts. Default: the same.")
  private @Nullable String serverMemory;

  @Option(
      names = {"--server-device", "--server-dev"},
      paramLabel = "N",
      description = "Its --device. Default: the same.")
  private @Nullable Integer serverDevice;

  @Mixin private UcxOptions settings = new UcxOptions();

  @Mixin private SecretFile secret = new SecretFile();

  @Option(
      names = "--timeout",
      paramLabel = "TIME",
      description = "The limit on each wait for the server. Default: 60s.")
  private Duration timeout = Duration.ofSeconds(60);

  @Option(names = "--format", paramLabel = "table|json|csv", description = "Default: table.")
  private Format format = Format.TABLE;

  @Spec
  @SuppressWarnings("NullAway.Init")
  private CommandSpec spec;

  @Option(names = "--client-dev", paramLabel = "N", description = "The same as --device.")
  void clientDevice(int device) {
    memory.useDevice(device);
  }

  @Override
  public Integer call() throws IOException {
    validate();
    InetSocketAddress address = new InetSocketAddress(host, port);
    if (address.isUnresolved()) {
      throw Failure.wrongUsage("the host '" + host + "' is unknown");
    }
    Workload workload = workload();
    memory.validate();
    secret.validate();
    if (clientOnly) {
      settings.aimAt(address.getAddress(), Wire.MANAGED);
    } else {
      settings.bindTo(address.getAddress(), Wire.MANAGED);
    }
    if (!settings.asMap().isEmpty()) {
      // Throws now what each side would throw later.
      UcxOptions.builder(settings.asMap()).build().close();
    }
    if (serverOnly) {
      new PlayerServer(true, this::admit, settings.asMap(), secret, memory)
          .serveOnce(address, spec.commandLine().getOut());
    } else {
      spec.commandLine().getOut().append(format.render(measure(workload, address))).flush();
    }
    return 0;
  }

  private void validate() {
    require(!(serverOnly && clientOnly), "--server-only and --client-only exclude each other");
    require(
        port >= (clientOnly ? 1 : 0) && port <= LAST_PORT, "--port " + port + " is out of range");
    require(iterations == null || iterations > 0, "--iterations must be at least 1");
    require(warmUp == null || warmUp >= 0, "--warm-up must not be negative");
    require(!reuse || buffers == Buffers.REUSED, "--reuse-alloc contradicts --allocation");
    require(pages > 0, "--pages must be at least 1");
    require(
        api.isOneSided() || (pages == 1 && !pageByPage),
        "--pages and --page-by-page need --api get or put");
    require(
        !api.isOneSided() || frames == 1, "--buffers needs --api tag; get and put have --pages");
    var given = spec.commandLine().getParseResult();
    if (serverOnly || clientOnly) {
      require(
          serverMemory == null && serverDevice == null,
          "give a --server-only its own --memory and --device");
    } else {
      require(
          !given.hasMatchedOption("--host") && !given.hasMatchedOption("--port"),
          "--host and --port need --server-only or --client-only");
    }
  }

  private static void require(boolean condition, String otherwise) {
    if (!condition) {
      throw Failure.wrongUsage(otherwise);
    }
  }

  /** What a client from the network may ask for. */
  private void admit(Workload asked) {
    // The rivals trust their peer's address, and spin for ever if it dies.
    require(asked.stack().isOurs(), "this server does not play " + asked.stack());
    require(
        api.isOneSided() || !asked.api().isOneSided(),
        "get and put open the server's memory to its client, so it too needs --api get or put");
  }

  private Workload workload() {
    boolean polled = progress == Progress.POLLER;
    boolean spin = wait == null ? polled : wait == Wait.SPIN;
    int sends = Objects.requireNonNullElse(window, touch ? 1 : Workload.DEFAULT_WINDOW);
    int receives = Objects.requireNonNullElse(posted, sends);
    return new Workload(
        polled ? Stack.POLLER : Stack.FUTURES,
        spin,
        api,
        buffers,
        api.isOneSided() ? pages : frames,
        pageByPage,
        sends,
        receives,
        touch,
        false,
        0,
        0);
  }

  private BenchReport measure(Workload workload, InetSocketAddress address) {
    Map<String, String> options = settings.asMap();
    List<String> serverArguments = new ArrayList<>(serverMemoryArguments());
    serverArguments.addAll(clientOnly ? List.of() : secret.arguments());
    LocalPlayer client = new LocalPlayer(new Place(false, address, options, secret, memory));
    try (Match match =
            new Match(
                client,
                clientOnly
                    ? RemotePlayer.at(address, timeout)
                    : RemotePlayer.startServer(options, serverArguments, timeout));
        ProgressBar bar = ProgressBar.onStandardError(spec.commandLine().getErr())) {
      match.connect(workload);
      Passes passes =
          new Passes(match, client, workload, new Passes.Counts(iterations, warmUp), bar);
      Machine machine = Machine.here(UcxLibrary.load().version().toString());
      return new BenchReport(machine, describe(workload, options), passes.measure(sizes.sizes()));
    }
  }

  private List<String> serverMemoryArguments() {
    List<String> arguments =
        new ArrayList<>("host".equalsIgnoreCase(serverMemory) ? List.of() : memory.arguments());
    replace(arguments, "--memory=", serverMemory);
    replace(arguments, "--device=", serverDevice);
    return arguments;
  }

  private static void replace(List<String> arguments, String prefix, @Nullable Object value) {
    if (value != null) {
      arguments.removeIf(argument -> argument.startsWith(prefix));
      arguments.add(prefix + value);
    }
  }

  private Map<String, String> describe(Workload workload, Map<String, String> options) {
    Map<String, String> described = new LinkedHashMap<>();
    described.put("api", api.name());
    described.put("progress", progress.name());
    described.put("wait", (workload.spin() ? Wait.SPIN : Wait.SLEEP).name());
    described.put("allocation", buffers.name());
    described.put("buffers", String.valueOf(frames));
    if (api.isOneSided()) {
      described.put("pages", String.valueOf(pages));
      described.put("page_by_page", String.valueOf(pageByPage));
    }
    described.put("window", String.valueOf(workload.window()));
    described.put("posted", String.valueOf(workload.posted()));
    described.put("touch", String.valueOf(touch));
    putArguments(described, "", memory.arguments());
    putArguments(described, "server_", clientOnly ? List.of() : serverMemoryArguments());
    described.replaceAll((_, value) -> value.toLowerCase(Locale.ROOT));
    described.putAll(options);
    return described;
  }

  private static void putArguments(
      Map<String, String> described, String prefix, List<String> arguments) {
    for (String argument : arguments) {
      String[] parts = argument.substring("--".length()).split("=", 2);
      described.put(prefix + parts[0], parts[1]);
    }
  }
}
