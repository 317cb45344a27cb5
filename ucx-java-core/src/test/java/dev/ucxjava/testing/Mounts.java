package dev.ucxjava.testing;

import java.nio.file.Path;

/** File systems that only one child sees, and that end with it. */
public final class Mounts {
  private Mounts() {}

  /** Runs the child with an empty tmpfs over the folder, given options such as {@code noexec}. */
  public static ChildProcess.Builder withTmpfs(
      ChildProcess.Builder child, Path folder, String options) {
    Prerequisites.root();
    String unshare = Prerequisites.program("unshare");
    try (ChildProcess probe = ChildProcess.command(unshare, "--mount", "true").start()) {
      Prerequisites.require(probe.awaitExit() == 0, "the right to make a mount namespace");
    }
    String script = "mount -t tmpfs -o \"$0\" tmpfs \"$1\" && shift && exec \"$@\"";
    return child.under(unshare, "--mount", "sh", "-c", script, options, folder.toString());
  }
}
