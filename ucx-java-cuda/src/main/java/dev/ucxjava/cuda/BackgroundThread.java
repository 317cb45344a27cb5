package dev.ucxjava.cuda;

import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A platform thread for calls that block inside CUDA. It exists only while it has work. */
final class BackgroundThread {
  private static final Logger LOG = LoggerFactory.getLogger(BackgroundThread.class);
  private static final long IDLE_SECONDS = 2;

  private BackgroundThread() {}

  /** Returns an executor that runs its tasks in order and needs no closing. */
  static Executor named(String name) {
    var executor =
        new ThreadPoolExecutor(
            1,
            1,
            IDLE_SECONDS,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(),
            Thread.ofPlatform()
                .daemon()
                .name(name)
                .uncaughtExceptionHandler((_, e) -> LOG.warn("A task on {} failed", name, e))
                .factory());
    executor.allowCoreThreadTimeOut(true);
    return executor;
  }
}
