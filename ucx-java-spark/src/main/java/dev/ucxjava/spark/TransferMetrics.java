package dev.ucxjava.spark;

import com.codahale.metrics.Counter;
import com.codahale.metrics.Gauge;
import com.codahale.metrics.MetricRegistry;
import dev.ucxjava.Worker;
import java.util.function.LongSupplier;
import org.apache.spark.metrics.source.Source;

/** An executor's counters, as a source of Spark's metrics system; docs/spark.md lists them. */
final class TransferMetrics implements Source {
  private final MetricRegistry registry = new MetricRegistry();

  final Counter blocksFetched = registry.counter("blocksFetched");
  final Counter bytesFetched = registry.counter("bytesFetched");
  final Counter bytesServed = registry.counter("bytesServed");

  TransferMetrics(Worker worker) {
    gauge("bytesPooled", () -> worker.stats().pooledBytesInUse());
    gauge("pendingOperations", () -> worker.stats().pendingOperations());
    gauge("ucxBytesReceived", () -> worker.stats().traffic().bytesReceived());
    gauge("ucxBytesCopied", () -> worker.stats().bytesCopied());
  }

  @Override
  public String sourceName() {
    return "UcxShuffle";
  }

  @Override
  public MetricRegistry metricRegistry() {
    return registry;
  }

  private void gauge(String name, LongSupplier value) {
    registry.register(name, (Gauge<Long>) value::getAsLong);
  }
}
