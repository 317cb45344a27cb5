package dev.ucxjava.internal.worker.progress;

import dev.ucxjava.internal.engine.BareEngine;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadFactory;

/** A driver over an engine with no connections. Its threads run only once it is started. */
final class TestDriver implements AutoCloseable {
  private final BareEngine bare = new BareEngine();
  final Driver driver;

  TestDriver() {
    this(null);
  }

  TestDriver(Executor completionExecutor) {
    ThreadFactory threads = Thread.ofPlatform().daemon().name("progress-", 1).factory();
    driver = new Driver(bare.engine, new Threading(10_000, threads, null, completionExecutor));
  }

  <T> EventPromise<T> promise() {
    return new EventPromise<>(driver);
  }

  @Override
  public void close() {
    driver.stop();
    bare.close();
  }
}
