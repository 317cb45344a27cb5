package dev.ucxjava.internal.worker.progress;

import java.util.concurrent.Executor;
import java.util.concurrent.ThreadFactory;
import org.jspecify.annotations.Nullable;

/** How a worker uses threads; the worker's builder explains each and holds the defaults. */
public record Threading(
    long spinNanos,
    ThreadFactory threadFactory,
    @Nullable Runnable onStart,
    @Nullable Executor completionExecutor) {}
