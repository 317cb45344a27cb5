package dev.ucxjava.cli.repro;

import dev.ucxjava.Worker;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;

/** Reads a child's standard input, and prints what the process is waiting for when asked to. */
final class HangReporter {
  static final String REQUEST = "report";
  static final String END = "end of report";

  // Polled, because a thread that is blocked reading a pipe delays the JVM's exit by 300 ms.
  private static final Duration INTERVAL = Duration.ofMillis(10);

  /** The first line of input that is no request for a report. */
  final CompletableFuture<String> instruction = new CompletableFuture<>();

  /** The worker to report on, once there is one. */
  final CompletableFuture<Worker> worker = new CompletableFuture<>();

  static HangReporter start() {
    HangReporter reporter = new HangReporter();
    Thread.ofPlatform().daemon().name("hang-reporter").start(reporter::read);
    return reporter;
  }

  private void read() {
    try {
      for (String line = nextLine(); !line.equals(REQUEST); line = nextLine()) {
        instruction.complete(line);
      }
      report();
    } catch (IOException e) {
      instruction.completeExceptionally(e);
    }
  }

  private static String nextLine() throws IOException {
    StringBuilder line = new StringBuilder();
    while (true) {
      if (System.in.available() == 0) {
        LockSupport.parkNanos(INTERVAL.toNanos());
        continue;
      }
      int next = System.in.read();
      if (next == '\n' || next < 0) {
        return line.toString();
      }
      line.append((char) next);
    }
  }

  /** The stacks come first: the dump needs the worker's lock, which a hang may be holding. */
  private void report() {
    Thread.getAllStackTraces()
        .forEach(
            (thread, stack) -> {
              if (stack.length > 0 && !thread.equals(Thread.currentThread())) {
                System.out.println("thread \"" + thread.getName() + "\", " + thread.getState());
                for (StackTraceElement frame : stack) {
                  System.out.println("  at " + frame);
                }
              }
            });
    System.out.print(worker.isDone() ? worker.join().dump() : "no worker yet\n");
    System.out.println(END);
  }
}
