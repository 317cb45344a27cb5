package dev.ucxjava.internal.ucx;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** A value of {@code TLS}: "all", a list, or "^" and a list of what to leave out. */
public record TransportChoice(String value) {
  /** What the names of UCX's transports, and of their groups, start with. */
  private static final Set<String> FAMILIES =
      Set.of(
          "all self tcp sm shm mm posix sysv cma knem xpmem ib rc ud dc srd gga cuda gdr rocm ze gaudi ugni sockcm rdmacm"
              .split(" "));

  public boolean allowsTcp() {
    return allows("tcp");
  }

  public boolean allowsSharedMemory() {
    return allowsPosix() || allowsSystemV();
  }

  public boolean allowsSystemV() {
    return allows("sysv", "mm", "sm", "shm");
  }

  public boolean allowsCudaIpc() {
    return allows("cuda_ipc", "cuda");
  }

  public boolean allowsPosix() {
    return allows("posix", "mm", "sm", "shm");
  }

  public boolean allowsCma() {
    return allows("cma", "sm", "shm");
  }

  public boolean allowsCuda() {
    return allows("cuda_copy", "cuda");
  }

  public boolean allowsRdma() {
    return allows(
        "ib",
        "rc",
        "rc_v",
        "rc_x",
        "rc_verbs",
        "rc_mlx5",
        "ud",
        "ud_v",
        "ud_x",
        "ud_verbs",
        "ud_mlx5",
        "dc",
        "dc_x",
        "dc_mlx5",
        "srd");
  }

  /** Whether TCP is asked for by name, with nothing better beside it. */
  public boolean namesOnlyTcp() {
    return !value.startsWith("^") && allowsTcp() && !allowsSharedMemory() && !allowsRdma();
  }

  private boolean allows(String... names) {
    boolean listed = false;
    for (String entry : entries()) {
      listed |= entry.equals("all") || List.of(names).contains(entry);
    }
    return listed != value.startsWith("^");
  }

  /** The entries that are no transport in any UCX. */
  List<String> unknownNames() {
    List<String> unknown = new ArrayList<>();
    for (String entry : entries()) {
      if (!entry.isEmpty() && !FAMILIES.contains(entry.split("_", -1)[0])) {
        unknown.add(entry);
      }
    }
    return unknown;
  }

  private String[] entries() {
    return value.replace("^", "").replace("\\", "").replace(":aux", "").split(",", -1);
  }
}
