package dev.ucxjava.testing;

import java.nio.file.Path;

/** File systems that only one child sees, and that end with it. */
public final class Mounts {
  private Mounts() {}

  /** Runs the child with an empty tmpfs over the folder, given options such as {@code noexec}. */
  public static ChildProcess.Builder withTmpfs(
      ChildProcess.Builder child, Path folder, String options) {
    String script = "mount -t tmpfs -o \"$0\" tmpfs \"$1\" && shift && exec \"$@\"";
    return child.under(unshare(), "--mount", "sh", "-c", script, options, folder.toString());
  }

  /** Runs the child with an empty file at {@code /dev/infiniband/rdma_cm}, and no real adapter. */
  public static ChildProcess.Builder withStandInRdmaDevice(ChildProcess.Builder child) {
    String script =
        """
        set -e
        mount -t tmpfs tmpfs /mnt
        mkdir /mnt/shm /mnt/infiniband
        touch /mnt/infiniband/rdma_cm
        for name in null zero random urandom; do
          touch /mnt/$name
          mount --bind /dev/$name /mnt/$name
        done
        mount --no-mtab --move /mnt /dev
        exec "$@"
        """;
    return child.under(unshare(), "--mount", "sh", "-c", script, "sh");
  }

  /** Runs the child with a file's contents in place of those of another. */
  public static ChildProcess.Builder withFileOver(
      ChildProcess.Builder child, Path file, Path over) {
    String script = "mount --bind \"$0\" \"$1\" && shift && exec \"$@\"";
    return child.under(unshare(), "--mount", "sh", "-c", script, file.toString(), over.toString());
  }

  private static String unshare() {
    Prerequisites.root();
    String unshare = Prerequisites.program("unshare");
    try (ChildProcess probe = ChildProcess.command(unshare, "--mount", "true").start()) {
      Prerequisites.require(probe.awaitExit() == 0, "the right to make a mount namespace");
    }
    return unshare;
  }
}
