package dev.ucxjava.internal.ucx;

import java.lang.invoke.MethodHandles;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Links what a worker needs on another core, while the first context is being made. The JDK
 * generates several classes for each function, which is most of the time to the first message.
 */
final class EarlyLinking implements Runnable {
  private static final AtomicBoolean STARTED = new AtomicBoolean();

  private EarlyLinking() {}

  /** Called once UCX is loaded. The thread ends by itself, and nobody waits for it. */
  static void start() {
    if (!STARTED.getAndSet(true)) {
      Thread.ofPlatform().daemon().name("ucx-linker").start(new EarlyLinking());
    }
  }

  @Override
  public void run() {
    try {
      for (Class<?> handle :
          List.of(UcpWorker.class, Upcalls.class, UcpStreams.class, UcpEndpoint.class)) {
        MethodHandles.lookup().ensureInitialized(handle);
      }
    } catch (IllegalAccessException | LinkageError expected) {
      // The first real use fails too, and the JVM gives it this cause.
    }
  }
}
