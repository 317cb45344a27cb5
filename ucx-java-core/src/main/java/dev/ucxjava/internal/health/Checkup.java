package dev.ucxjava.internal.health;

import dev.ucxjava.Configuration;
import dev.ucxjava.Configuration.Source;
import dev.ucxjava.Slowdown;
import dev.ucxjava.Slowdown.Kind;
import dev.ucxjava.Transport;
import dev.ucxjava.internal.ucx.TransportChoice;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * The known slow-downs and their remedies, found by comparing what a machine has with what a
 * context got. It runs as each context is made, so it reads a few files and opens no device.
 */
final class Checkup {
  /** Half of a container's default, which serves a dozen workers. */
  private static final long LEAST_SHARED_MEMORY = 32 << 20;

  private static final long LEAST_LOCKED_MEMORY = 512 << 20;

  private static final String HOW_TO_SEE_WHY =
      "UCX_LOG_LEVEL=debug UCX_LOG_FILE=stderr shows what did not open.";

  private static final String LIFT_THE_LOCK_LIMIT =
      "Lift the limit on locked memory: ulimit -l unlimited, LimitMEMLOCK=infinity in a systemd"
          + " unit, or docker run --ulimit memlock=-1.";

  private final Machine machine;
  private final Path modules;
  private final Configuration configuration;
  private final TransportChoice choice;
  private final List<Transport> available;

  Checkup(Machine machine, Path libucp, Configuration configuration, List<Transport> available) {
    this.machine = machine;
    this.modules = libucp.resolveSibling("ucx");
    this.configuration = configuration;
    this.choice = new TransportChoice(lockLimitRulesRdmaOut() ? "all" : value("TLS"));
    this.available = available;
  }

  /** What shows before any connection is made; a GPU counts only if the program may use one. */
  List<Slowdown> ofMachine(boolean gpuWanted) {
    List<Slowdown> found = new ArrayList<>();
    List<String> adapters = machine.activeAdapters();
    if (!adapters.isEmpty()) {
      checkRdma(adapters, found);
    }
    if (gpuWanted && !has("cuda_copy") && machine.hasGpu()) {
      found.add(gpuUnused());
    }
    return found;
  }

  /** For UCX's {@code posix} and {@code cma} transports, which the managed wire does not need. */
  List<Slowdown> ofPlainWire() {
    List<Slowdown> found = new ArrayList<>();
    if (choice.allowsPosix()) {
      checkSharedMemory(found);
    }
    if (choice.allowsCma() && value("SHM_DEVICES").equals("all") && !has("cma")) {
      found.add(noCrossProcessCopy());
    }
    return found;
  }

  /** The transport is the managed wire's socket, or UCX's TCP. */
  Slowdown tcpWithinHost(String peer, Transport transport) {
    return new Slowdown(
        Kind.TCP_WITHIN_HOST,
        "The connection to "
            + peer
            + " stays on this host but runs over TCP, many times slower than shared memory.",
        sharedMemoryRemedy(transport),
        !choice.allowsSharedMemory());
  }

  private String sharedMemoryRemedy(Transport inUse) {
    if (!choice.allowsSharedMemory()) {
      return "Add sm to " + setting("TLS") + ", or leave TLS unset.";
    }
    if (!has("posix") && !has("sysv")) {
      return "UCX has no shared-memory transport here: check SHM_DEVICES.";
    }
    String ofPeer =
        "Check that the peer's TLS includes sm, that both run as one user, and that containers share"
            + " their IPC, PID, network and user namespaces.";
    if (inUse.name().equals("socket")) {
      return ofPeer;
    }
    if (value("POSIX_ERROR_HANDLING").equals("n") && value("SYSV_ERROR_HANDLING").equals("n")) {
      return "Set MM_ERROR_HANDLING=y: peer-failure detection rules out shared memory without it.";
    }
    return value("CM_USE_ALL_DEVICES").equals("n")
        ? "Set CM_USE_ALL_DEVICES=y, or a connection stays on the device that it came in on."
        : ofPeer + " A peer that is not this library needs MM_ERROR_HANDLING=y.";
  }

  private void checkRdma(List<String> adapters, List<Slowdown> found) {
    String names = String.join(", ", adapters);
    boolean wanted = choice.allowsRdma() && mayUseAny(adapters);
    if (!usesAny(adapters)) {
      found.add(
          new Slowdown(
              Kind.RDMA_UNUSED,
              "UCX does not use this host's RDMA hardware ("
                  + names
                  + "), so other hosts are reached over TCP.",
              wanted
                  ? rdmaRemedy()
                  : "Widen or unset " + setting(choice.allowsRdma() ? "NET_DEVICES" : "TLS") + ".",
              !wanted));
    }
    long lockable = machine.lockLimit().bytes();
    if (wanted && lockable < LEAST_LOCKED_MEMORY) {
      found.add(
          new Slowdown(
              Kind.LITTLE_LOCKED_MEMORY,
              "This process may lock only "
                  + (lockable >> 10)
                  + " KiB of memory, too little for RDMA.",
              LIFT_THE_LOCK_LIMIT,
              false));
    }
  }

  /** The library narrows TLS for that reason alone, and it is no choice of the user's. */
  private boolean lockLimitRulesRdmaOut() {
    return configuration.option("TLS").source() == Source.LIBRARY;
  }

  private String rdmaRemedy() {
    if (lockLimitRulesRdmaOut()) {
      return LIFT_THE_LOCK_LIMIT;
    }
    if (!machine.hasRdmaDeviceFiles()) {
      return "Load the kernel module ib_uverbs, or give the container /dev/infiniband.";
    }
    return hasModule("ib")
        ? "Install or update rdma-core (libibverbs and its providers), or choose ucx-java-native's"
            + " UCX, which brings its own, with -Ducxjava.library.path=bundled. "
            + HOW_TO_SEE_WHY
        : missingModule("ib");
  }

  private Slowdown gpuUnused() {
    String remedy;
    if (!choice.allowsCuda()) {
      remedy = "Add cuda to " + setting("TLS") + ", or leave TLS unset.";
    } else if (hasModule("cuda")) {
      remedy =
          "Install the NVIDIA driver's libraries (libcuda, libnvidia-ml) in a version that this"
              + " UCX's CUDA supports. "
              + HOW_TO_SEE_WHY;
    } else {
      remedy = missingModule("cuda");
    }
    return new Slowdown(
        Kind.GPU_UNUSED,
        "This host has a GPU whose memory UCX cannot move, so device data has to be copied to the host and back.",
        remedy,
        !choice.allowsCuda());
  }

  private void checkSharedMemory(List<Slowdown> found) {
    String folder = value("POSIX_DIR");
    long free = machine.freeBytes(folder);
    if (free < LEAST_SHARED_MEMORY) {
      found.add(
          new Slowdown(
              Kind.LITTLE_SHARED_MEMORY,
              "Only "
                  + (free >> 20)
                  + " MiB can be written to "
                  + folder
                  + ", where each worker keeps several.",
              "Enlarge it (docker run --shm-size=1g; in Kubernetes an emptyDir with medium: Memory),"
                  + " or set TLS=^posix to use System V shared memory alone.",
              false));
    }
  }

  private Slowdown noCrossProcessCopy() {
    String scope = machine.ptraceScope();
    String remedy;
    if (!hasModule("cma")) {
      remedy = missingModule("cma");
    } else if (scope.equals("2") || scope.equals("3")) {
      remedy = "Lower the sysctl kernel.yama.ptrace_scope from " + scope + " to 1.";
    } else {
      remedy =
          "Allow process_vm_readv and process_vm_writev in the container's seccomp profile, as"
              + " docker run --cap-add SYS_PTRACE does, or set TLS=^cma to accept it.";
    }
    return new Slowdown(
        Kind.NO_CROSS_PROCESS_COPY,
        "UCX cannot copy straight between the processes of this host, so large messages that"
            + " would go that way are copied twice.",
        remedy,
        false);
  }

  private String missingModule(String name) {
    return "This UCX has no libuct_"
        + name
        + " in "
        + modules
        + ": install that module, or choose another UCX with -Ducxjava.library.path.";
  }

  private boolean hasModule(String name) {
    return Files.exists(modules.resolve("libuct_" + name + ".so.0"));
  }

  private boolean has(String transportName) {
    for (Transport transport : available) {
      if (transport.name().equals(transportName)) {
        return true;
      }
    }
    return false;
  }

  private boolean usesAny(List<String> adapters) {
    return available.stream().anyMatch(transport -> isPortOf(adapters, transport.device()));
  }

  private boolean mayUseAny(List<String> adapters) {
    String devices = value("NET_DEVICES");
    boolean negated = devices.startsWith("^");
    boolean listed = false;
    for (String device : devices.substring(negated ? 1 : 0).split(",", -1)) {
      listed |= device.equals("all") || isPortOf(adapters, device);
    }
    return listed != negated;
  }

  /** UCX names a port such as {@code mlx5_0:1}. */
  private static boolean isPortOf(List<String> adapters, String device) {
    return adapters.contains(device.split(":", 2)[0]);
  }

  private String setting(String key) {
    return key + "=" + value(key);
  }

  private String value(String key) {
    return configuration.option(key).value();
  }
}
