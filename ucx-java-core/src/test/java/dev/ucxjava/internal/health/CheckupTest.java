package dev.ucxjava.internal.health;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.Configuration;
import dev.ucxjava.Configuration.Option;
import dev.ucxjava.Configuration.Source;
import dev.ucxjava.Context;
import dev.ucxjava.Slowdown;
import dev.ucxjava.Slowdown.Kind;
import dev.ucxjava.Transport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each rule, on a machine made of folders. The options are read back from a real context. */
class CheckupTest {
  private static final Transport CMA = new Transport("cma", "memory");

  @TempDir Path root;
  private final Context.Builder options = Context.builder().option("NET_DEVICES", "all");
  private final List<Transport> available =
      new ArrayList<>(List.of(new Transport("tcp", "lo"), new Transport("sysv", "memory"), CMA));

  @BeforeEach
  void makeAHealthyMachine() throws IOException {
    Files.createDirectories(root.resolve("dev/shm"));
    for (String module : List.of("cma", "ib", "cuda")) {
      write("lib/ucx/libuct_" + module + ".so.0", "");
    }
    limitLockedMemory("unlimited", "0000000000000000");
  }

  @Test
  void aHealthyMachineHasNone() throws IOException {
    assertThat(found()).isEmpty();

    addAdapter("mlx5_0", "4: ACTIVE");
    addAdapter("irdma0", "4: ACTIVE");
    addGpu();
    available.add(new Transport("rc_mlx5", "mlx5_0:1"));
    available.add(new Transport("cuda_copy", "cuda"));
    assertThat(found()).isEmpty();
  }

  @Test
  void anAdapterWithoutALinkAndItsLockedMemoryDoNotCount() throws IOException {
    addAdapter("mlx5_0", "1: DOWN");
    limitLockedMemory("65536", "0000000000000000");

    assertThat(found()).isEmpty();
  }

  @Test
  void anUnusedAdapterGetsTheRemedyForItsCause() throws IOException {
    addAdapter("mlx5_0", "4: ACTIVE");
    assertThat(only(Kind.RDMA_UNUSED, false)).contains("mlx5_0", "the container /dev/infiniband");

    write("dev/infiniband/uverbs0", "");
    assertThat(only(Kind.RDMA_UNUSED, false)).contains("rdma-core");
    options.option("NET_DEVICES", "lo,mlx5_0:1");
    assertThat(only(Kind.RDMA_UNUSED, false)).contains("rdma-core");

    Files.delete(root.resolve("lib/ucx/libuct_ib.so.0"));
    assertThat(only(Kind.RDMA_UNUSED, false)).contains("no libuct_ib");
  }

  @Test
  void anAdapterThatTheOptionsLeaveOutIsAChoice() throws IOException {
    addAdapter("mlx5_0", "4: ACTIVE");
    limitLockedMemory("65536", "0000000000000000");

    options.option("NET_DEVICES", "lo");
    assertThat(only(Kind.RDMA_UNUSED, true)).contains("NET_DEVICES=lo");
    options.option("NET_DEVICES", "all").option("TLS", "^ib");
    assertThat(only(Kind.RDMA_UNUSED, true)).contains("TLS=^ib");
  }

  @Test
  void littleLockedMemoryCountsUnlessTheProcessIsExempt() throws IOException {
    addAdapter("mlx5_0", "4: ACTIVE");
    available.add(new Transport("rc_verbs", "mlx5_0:1"));

    limitLockedMemory("8388608", "00000000a80425fb");
    assertThat(only(Kind.LITTLE_LOCKED_MEMORY, false)).contains("8192 KiB", "ulimit -l");
    limitLockedMemory("8388608", "000001ffffffffff");
    assertThat(found()).isEmpty();

    write("proc/self/uid_map", "         0     100000      65536\n");
    assertThat(only(Kind.LITTLE_LOCKED_MEMORY, false)).contains("8192 KiB");
  }

  @Test
  void rdmaThatTheLibraryLeavesOutIsBlamedOnTheLockLimit() throws IOException {
    addAdapter("mlx5_0", "4: ACTIVE");
    write("dev/infiniband/uverbs0", "");
    limitLockedMemory("65536", "0000000000000000");
    List<Option> inForce = new ArrayList<>(configuration().options());
    inForce.replaceAll(
        option ->
            option.key().equals("TLS") ? new Option("TLS", "^ib", "all", Source.LIBRARY) : option);

    List<Slowdown> found = checkup(new Configuration(inForce)).ofMachine(true);
    assertThat(found)
        .extracting(Slowdown::kind)
        .containsExactly(Kind.RDMA_UNUSED, Kind.LITTLE_LOCKED_MEMORY);
    assertThat(found).noneMatch(Slowdown::chosen);
    assertThat(found).extracting(Slowdown::remedy).allMatch(remedy -> remedy.contains("ulimit -l"));
  }

  @Test
  void anUnusedGpuCountsOnlyForAProgramThatMayUseOne() throws IOException {
    addGpu();
    assertThat(checkup().ofMachine(false)).isEmpty();
    assertThat(only(Kind.GPU_UNUSED, false)).contains("libnvidia-ml");

    Files.delete(root.resolve("lib/ucx/libuct_cuda.so.0"));
    assertThat(only(Kind.GPU_UNUSED, false)).contains("no libuct_cuda");

    options.option("TLS", "tcp,sm");
    assertThat(only(Kind.GPU_UNUSED, true)).contains("Add cuda to TLS=tcp,sm");
  }

  @Test
  void aMissingSharedMemoryFolderCountsIfItWouldBeUsed() throws IOException {
    Files.delete(root.resolve("dev/shm"));
    assertThat(only(Kind.LITTLE_SHARED_MEMORY, false)).contains("0 MiB", "/dev/shm", "--shm-size");

    options.option("TLS", "^posix");
    assertThat(found()).isEmpty();
  }

  @Test
  void aForbiddenCopyGetsTheRemedyForItsCause() throws IOException {
    available.remove(CMA);
    assertThat(only(Kind.NO_CROSS_PROCESS_COPY, false)).contains("seccomp");

    write("proc/sys/kernel/yama/ptrace_scope", "2\n");
    assertThat(only(Kind.NO_CROSS_PROCESS_COPY, false)).contains("ptrace_scope from 2");

    Files.delete(root.resolve("lib/ucx/libuct_cma.so.0"));
    assertThat(only(Kind.NO_CROSS_PROCESS_COPY, false)).contains("no libuct_cma");

    options.option("TLS", "tcp");
    assertThat(found()).isEmpty();
  }

  private String only(Kind kind, boolean chosen) {
    List<Slowdown> found = found();
    assertThat(found).extracting(Slowdown::kind).containsExactly(kind);
    assertThat(found.getFirst().chosen()).isEqualTo(chosen);
    return found.getFirst().toString();
  }

  private List<Slowdown> found() {
    Checkup checkup = checkup();
    return Stream.concat(checkup.ofMachine(true).stream(), checkup.ofPlainWire().stream()).toList();
  }

  private Checkup checkup() {
    return checkup(configuration());
  }

  private Checkup checkup(Configuration configuration) {
    return new Checkup(
        new Machine(root), root.resolve("lib/libucp.so.0"), configuration, available);
  }

  private Configuration configuration() {
    try (Context context = options.build()) {
      return context.configuration();
    }
  }

  private void addAdapter(String name, String state) throws IOException {
    write("sys/class/infiniband/" + name + "/ports/1/state", state + "\n");
  }

  private void addGpu() throws IOException {
    write("dev/nvidiactl", "");
    write("dev/nvidia3", "");
  }

  private void limitLockedMemory(String bytes, String capabilities) throws IOException {
    write(
        "proc/self/limits",
        "Max open files            1024                 4096                 files\n"
            + "Max locked memory         %-20s unlimited            bytes\n".formatted(bytes));
    write("proc/self/status", "Name:\tjava\nCapEff:\t" + capabilities + "\n");
  }

  private void write(String name, String text) throws IOException {
    Files.createDirectories(root.resolve(name).getParent());
    Files.writeString(root.resolve(name), text);
  }
}
