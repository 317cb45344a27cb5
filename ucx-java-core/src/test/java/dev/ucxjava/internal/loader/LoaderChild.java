package dev.ucxjava.internal.loader;

import static java.lang.foreign.ValueLayout.ADDRESS;

import dev.ucxjava.UcxUnavailableException;
import dev.ucxjava.internal.bindings.libc.Libc;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Waits;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;

/** The programs that the loader's tests run in a fresh JVM; the first argument picks one. */
final class LoaderChild {
  private static volatile Object target;
  private static volatile int sink;

  private LoaderChild() {}

  public static void main(String[] arguments) throws Throwable {
    switch (arguments[0]) {
      case "report" -> report();
      case "preload" -> {
        System.load(arguments[1]);
        report();
        provokeFaults(200_000);
      }
      case "getenv" -> printVariable(arguments[1]);
      case "twice" -> failTwice();
      case "faults" -> loadAmidFaults();
      case "hangup" -> awaitHangup();
      case "locale" -> useUnderLocale();
      default -> throw new IllegalArgumentException(arguments[0]);
    }
  }

  private static void report() throws Exception {
    UcxLibrary library = UcxLibrary.load();
    startUcx();
    System.out.println("source " + library.source());
    System.out.println("path " + library.path());
    System.out.println("version " + library.version());
    library.attempts().forEach(attempt -> System.out.println("attempt " + attempt));
    for (String line : Files.readAllLines(Path.of("/proc/self/maps"))) {
      if (line.contains("libuct_cma")) {
        System.out.println("module " + line.substring(line.indexOf('/')));
      } else if (line.contains("/libibverbs.so") || line.contains("/libuct_ib.so")) {
        System.out.println("mapped " + line.substring(line.indexOf('/')));
      }
    }
  }

  private static void printVariable(String name) {
    startUcx();
    MemorySegment value = Libc.getenv(Arena.global().allocateFrom(name));
    System.out.println(value.address() == 0 ? "unset" : value.getString(0));
  }

  private static void failTwice() {
    for (int i = 0; i < 2; i++) {
      try {
        UcxLibrary.load();
      } catch (UcxUnavailableException e) {
        System.out.println("failure " + e.getMessage().replace('\n', ' '));
      }
    }
  }

  private static void loadAmidFaults() throws InterruptedException {
    var running = new CountDownLatch(2);
    for (int i = 0; i < 2; i++) {
      Thread.ofPlatform()
          .daemon()
          .start(
              () -> {
                running.countDown();
                provokeFaults(Integer.MAX_VALUE);
              });
    }
    running.await();
    startUcx();
    System.gc();
    provokeFaults(50_000);
    System.out.println("survived");
  }

  /** The JVM detects a null in compiled code, and a full stack, by taking a SIGSEGV. */
  private static void provokeFaults(int rounds) {
    for (int i = 0; i < rounds; i++) {
      target = i % 10_000 == 9_999 ? null : "text";
      try {
        sink = target.hashCode();
      } catch (NullPointerException e) {
        overflowStack();
      }
    }
  }

  private static void overflowStack() {
    try {
      sink = recurse(Integer.MAX_VALUE);
    } catch (StackOverflowError expected) {
      sink = 0;
    }
  }

  private static int recurse(int depth) {
    return depth == 0 ? 0 : recurse(depth - 1) + 1;
  }

  private static void awaitHangup() throws InterruptedException {
    Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook ran")));
    startUcx();
    System.out.println("ready");
    Thread.sleep(Duration.ofMinutes(1));
  }

  private static void useUnderLocale() throws Exception {
    startUcx();
    System.out.println("java " + Locale.getDefault());
    System.out.println("outside " + parseHalf());
    System.out.println("inside " + UcxLibrary.inCLocale(LoaderChild::parseHalf));
    // With a single carrier, an unpinned thread would lend its locale to the other while parked.
    try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
      var entered = new CountDownLatch(1);
      var inside =
          threads.submit(
              () ->
                  UcxLibrary.inCLocale(
                      () -> {
                        entered.countDown();
                        LockSupport.parkNanos(Duration.ofMillis(300).toNanos());
                        return parseHalf();
                      }));
      entered.await();
      System.out.println("virtual outside " + threads.submit(LoaderChild::parseHalf).get());
      System.out.println("virtual inside " + inside.get());
    }
  }

  /** Gives 0.5 in the C locale, and 0.0 under a decimal comma. */
  private static double parseHalf() {
    Linker linker = Linker.nativeLinker();
    try (Arena arena = Arena.ofConfined()) {
      return (double)
          linker
              .downcallHandle(
                  linker.defaultLookup().findOrThrow("atof"),
                  FunctionDescriptor.of(ValueLayout.JAVA_DOUBLE, ADDRESS))
              .invokeExact(arena.allocateFrom("0.5"));
    } catch (Throwable e) {
      throw new AssertionError(e);
    }
  }

  /** Echoes a message, by when UCX has read all its settings and loaded its modules. */
  private static void startUcx() {
    try (var pair = new Pair()) {
      pair.server
          .receive(1)
          .thenAccept(
              message -> {
                try (message) {
                  pair.server.send(2, message.segment());
                }
              });
      pair.client.send(1, Bytes.pattern(1000, 0));
      Bytes.checkAndClose(Waits.await(pair.client.receive(2)), 1000, 0);
    }
  }
}
