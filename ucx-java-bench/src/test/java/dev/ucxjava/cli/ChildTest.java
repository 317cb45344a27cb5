package dev.ucxjava.cli;

import dev.ucxjava.cli.transfer.ReadyLine;
import dev.ucxjava.testing.ChildProcess;
import dev.ucxjava.testing.Waits;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

class ChildTest {
  @Test
  void aChildEndsWhenItsParentIsKilled() {
    try (ChildProcess parent =
        ChildProcess.java(ParentOfAListener.class).withoutEnv("UCX_NET_DEVICES").start()) {
      long pid = Long.parseLong(parent.awaitLine("child ").substring("child ".length()));
      ProcessHandle child = ProcessHandle.of(pid).orElseThrow();
      try {
        parent.signal(ChildProcess.Signal.KILL);
        // Unlike isAlive, this also holds for a process that has ended and that nobody reaps.
        Waits.until("the child has ended", () -> !Files.exists(Path.of("/proc/" + pid + "/exe")));
      } finally {
        child.destroyForcibly();
      }
    }
  }

  static final class ParentOfAListener {
    public static void main(String[] arguments) {
      try (Child child = Child.start(Child.self(List.of(), List.of("listen", "--port=0")))) {
        child.awaitLine(ReadyLine.PREFIX, Cli.LIMIT);
        System.out.println("child " + child.pid());
        child.awaitExit(Cli.LIMIT);
      }
    }
  }
}
