package dev.ucxjava.internal.os;

import dev.ucxjava.Tags;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Names the processes that can share memory with this one and wake it: those of one boot of one
 * kernel, one user, and the same IPC, PID, network and user namespaces.
 */
public final class Neighbourhood {
  /** A hash of all that, or a random number if {@code /proc} does not say. */
  public static final long OF_PROCESS = identify();

  private Neighbourhood() {}

  private static long identify() {
    String boot = ProcFiles.read(ProcFiles.ROOT.resolve("sys/kernel/random/boot_id"));
    StringBuilder name = new StringBuilder(boot);
    for (String line : ProcFiles.read(ProcFiles.SELF.resolve("status")).split("\n", -1)) {
      name.append(line.startsWith("Uid:") ? line : "");
    }
    try {
      for (String namespace : List.of("ipc", "pid", "net", "user")) {
        Path link = ProcFiles.SELF.resolve("ns").resolve(namespace);
        // A kernel that was built without a kind of namespace has no link for it.
        name.append(Files.isSymbolicLink(link) ? Files.readSymbolicLink(link) : "");
      }
    } catch (IOException e) {
      boot = "";
    }
    return boot.isEmpty() ? ThreadLocalRandom.current().nextLong() : Tags.of(name.toString());
  }
}
