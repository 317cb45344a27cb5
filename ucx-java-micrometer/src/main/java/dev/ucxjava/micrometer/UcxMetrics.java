package dev.ucxjava.micrometer;

import static io.micrometer.core.instrument.binder.BaseUnits.BYTES;
import static java.util.Objects.requireNonNull;

import dev.ucxjava.Worker;
import dev.ucxjava.WorkerStats;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Publishes a worker's {@link WorkerStats} as meters named {@code ucx.*} and tagged {@code worker}.
 * They are read when the registry asks, so sending costs nothing more. For any thread.
 */
public final class UcxMetrics implements MeterBinder, AutoCloseable {
  /** A snapshot takes the worker's lock, so one serves all the meters of a scrape. */
  private static final long SNAPSHOT_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

  private record Snapshot(WorkerStats stats, long takenAt) {}

  private record Bound(MeterRegistry registry, Meter meter) {}

  private final Tags tags;
  private final Supplier<WorkerStats> source;
  private final List<Bound> bound = new ArrayList<>();
  private volatile @Nullable Snapshot snapshot;

  /** Meters for a worker, under a name that no other worker in the registry has. */
  public UcxMetrics(String name, Worker worker) {
    this(name, worker::stats);
  }

  /**
   * Meters for whatever gives snapshots on any thread. A poller answers its own thread alone, which
   * therefore stores {@code poller.stats()} now and then where the supplier finds it.
   */
  public UcxMetrics(String name, Supplier<WorkerStats> stats) {
    this.tags = Tags.of("worker", requireNonNull(name, "name"));
    this.source = requireNonNull(stats, "stats");
  }

  /**
   * Adds the meters, which stay until {@link #close()}.
   *
   * @throws IllegalArgumentException if the registry has a worker of this name, whose figures it
   *     would go on showing
   */
  @Override
  public synchronized void bindTo(MeterRegistry registry) {
    if (bound.stream().anyMatch(each -> each.registry().equals(registry))) {
      return;
    }
    if (registry.find("ucx.endpoints").tags(tags).gauge() != null) {
      throw new IllegalArgumentException(
          "the registry already has meters for " + tags + "; close those, or choose another name");
    }
    gauge(
        registry,
        "ucx.endpoints",
        null,
        "Endpoints that are connecting, open or closing",
        WorkerStats::endpoints);
    gauge(
        registry,
        "ucx.operations.pending",
        null,
        "Sends and receives that have not ended",
        WorkerStats::pendingOperations);
    gauge(
        registry,
        "ucx.requests.active",
        null,
        "Requests that UCX holds",
        WorkerStats::requestsInFlight);
    gauge(
        registry,
        "ucx.messages.held",
        null,
        "Messages that arrived and that nobody has taken",
        WorkerStats::heldMessages);
    gauge(
        registry,
        "ucx.pool.used",
        BYTES,
        "Pooled memory in use, in the worker's whole context",
        WorkerStats::pooledBytesInUse);
    counter(
        registry,
        "ucx.messages.sent",
        null,
        "Messages sent",
        stats -> stats.traffic().messagesSent());
    counter(
        registry,
        "ucx.messages.received",
        null,
        "Messages that arrived",
        stats -> stats.traffic().messagesReceived());
    counter(
        registry,
        "ucx.data.sent",
        BYTES,
        "The bodies of the messages sent",
        stats -> stats.traffic().bytesSent());
    counter(
        registry,
        "ucx.data.received",
        BYTES,
        "The bodies of the messages received",
        stats -> stats.traffic().bytesReceived());
    counter(
        registry,
        "ucx.data.copied",
        BYTES,
        "Foreign memory copied, in the worker's whole context",
        WorkerStats::bytesCopied);
  }

  /** Removes the meters from every registry. The worker stays open. */
  @Override
  public synchronized void close() {
    bound.forEach(each -> each.registry().remove(each.meter()));
    bound.clear();
  }

  private void gauge(
      MeterRegistry registry,
      String name,
      @Nullable String unit,
      String description,
      ToLongFunction<WorkerStats> value) {
    Meter meter =
        Gauge.builder(name, this, metrics -> metrics.read(value))
            .baseUnit(unit)
            .description(description)
            .tags(tags)
            // This keeps the counters alive too, for a caller who drops the binder.
            .strongReference(true)
            .register(registry);
    bound.add(new Bound(registry, meter));
  }

  private void counter(
      MeterRegistry registry,
      String name,
      @Nullable String unit,
      String description,
      ToLongFunction<WorkerStats> value) {
    Meter meter =
        FunctionCounter.builder(name, this, metrics -> metrics.read(value))
            .baseUnit(unit)
            .description(description)
            .tags(tags)
            .register(registry);
    bound.add(new Bound(registry, meter));
  }

  private double read(ToLongFunction<WorkerStats> value) {
    Snapshot latest = snapshot;
    if (latest == null || System.nanoTime() - latest.takenAt() > SNAPSHOT_NANOS) {
      latest = new Snapshot(source.get(), System.nanoTime());
      snapshot = latest;
    }
    return (double) value.applyAsLong(latest.stats());
  }
}
