package dev.ucxjava.internal.loader;

import static java.lang.foreign.MemoryLayout.sequenceLayout;
import static java.lang.foreign.MemoryLayout.structLayout;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ucxjava.Component;
import dev.ucxjava.Configuration;
import dev.ucxjava.Context;
import dev.ucxjava.UcxUnavailableException;
import dev.ucxjava.Wire;
import dev.ucxjava.internal.os.Linkage;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Route;
import dev.ucxjava.testing.Waits;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.lang.foreign.ValueLayout;
import java.lang.reflect.InvocationTargetException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;

/** The programs that the loader's tests run in a fresh JVM; the first argument picks one. */
final class LoaderChild {
  private static final int SMALL_STACK = 128 << 10;

  private static volatile int sink;

  private LoaderChild() {}

  public static void main(String[] arguments) throws Throwable {
    switch (arguments[0]) {
      case "report" -> report();
      case "preload" -> {
        System.load(arguments[1]);
        report();
        overflowStack();
      }
      case "option" -> printOption(arguments[1]);
      case "heap" -> useTheHeap();
      case "children" -> Inheritance.print();
      case "loaders" -> loadInTwoLoaders();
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

  private static void printOption(String key) {
    try (Context context = Context.create()) {
      Configuration.Option option = context.configuration().option(key);
      System.out.println(option.value() + " " + option.source());
    }
  }

  private static void useTheHeap() throws Throwable {
    try (var pair = new Pair(Route.TCP, Wire.PLAIN);
        Arena arena = pair.context.newArena()) {
      arena.allocate(4 << 20);
      startUcx();
      Component.discover();
      // Of glibc's mallinfo2, the first and fifth words: what it took by sbrk and by mmap.
      var usage =
          (MemorySegment)
              Linkage.libc(
                      "mallinfo2",
                      FunctionDescriptor.of(structLayout(sequenceLayout(10, JAVA_LONG))))
                  .invokeExact((SegmentAllocator) Arena.ofAuto());
      long bytes = usage.getAtIndex(JAVA_LONG, 0) + usage.getAtIndex(JAVA_LONG, 4);
      System.out.println("glibc's heap grew by " + (bytes >> 20) + " MiB");
    }
  }

  private static void loadInTwoLoaders() throws Exception {
    UcxLibrary.load();
    List<URL> classPath = new ArrayList<>();
    for (String entry : System.getProperty("java.class.path").split(":", -1)) {
      classPath.add(Path.of(entry).toUri().toURL());
    }
    try (var second =
        new URLClassLoader(classPath.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
      second.loadClass(Context.class.getName()).getMethod("create").invoke(null);
    } catch (InvocationTargetException e) {
      System.out.println(e.getCause());
    }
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

  /** A handler that is there only while UCX loads is as deadly as one that stays. */
  private static void loadAmidFaults() throws InterruptedException {
    var running = new CountDownLatch(1);
    var loaded = new AtomicBoolean();
    Thread faults =
        Thread.ofPlatform()
            .daemon()
            .stackSize(SMALL_STACK)
            .start(
                () -> {
                  while (!loaded.get()) {
                    overflowStack();
                    running.countDown();
                  }
                });
    running.await();
    UcxLibrary.load();
    loaded.set(true);
    faults.join();
    System.out.println("loaded");
    startUcx();
    overflowStack();
    System.out.println("survived");
  }

  /** The JVM detects a full stack by taking a SIGSEGV, as it does a null in compiled code. */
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
