package dev.ucxjava.internal.ucx;

import java.util.List;

/** A value of {@code TLS}: "all", a list, or "^" and a list of what to leave out. */
public record TransportChoice(String value) {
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
    boolean negated = value.startsWith("^");
    boolean listed = false;
    for (String entry : value.substring(negated ? 1 : 0).split(",", -1)) {
      String bare = entry.replace("\\", "").replace(":aux", "");
      listed |= bare.equals("all") || List.of(names).contains(bare);
    }
    return listed != negated;
  }
}
