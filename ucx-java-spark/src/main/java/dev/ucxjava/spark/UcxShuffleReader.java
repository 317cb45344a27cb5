package dev.ucxjava.spark;

import java.io.InputStream;
import org.apache.spark.Aggregator;
import org.apache.spark.InterruptibleIterator;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.internal.config.ConfigEntry;
import org.apache.spark.internal.config.package$;
import org.apache.spark.io.CompressionCodec$;
import org.apache.spark.network.shuffle.BlockStoreClient;
import org.apache.spark.serializer.SerializerInstance;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;
import org.apache.spark.shuffle.ShuffleReader;
import org.apache.spark.shuffle.checksum.RowBasedChecksum;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.BlockManagerId;
import org.apache.spark.storage.ShuffleBlockFetcherIterator;
import org.apache.spark.util.CompletionIterator;
import org.apache.spark.util.SystemClock;
import org.apache.spark.util.collection.ExternalSorter;
import scala.Option;
import scala.Product2;
import scala.Tuple2;
import scala.Tuple3;
import scala.collection.Iterator;
import scala.collection.Seq;
import scala.runtime.BoxedUnit;

/**
 * Reads a task's share of a shuffle with Spark's own fetching, combining and sorting. It exists
 * because Spark's reader cannot be given another {@link BlockStoreClient}.
 */
final class UcxShuffleReader<K, C> implements ShuffleReader<K, C> {
  /** Spark's settings, which know their own defaults, units and older names. */
  private static final package$ SPARK = package$.MODULE$;

  private final SparkEnv env = SparkEnv.get();
  private final SparkConf conf = env.conf();
  private final ShuffleDependency<K, Object, C> shuffle;
  private final Iterator<Tuple2<BlockManagerId, Seq<Tuple3<BlockId, Object, Object>>>> locations;
  private final boolean mergeWanted;
  private final BlockStoreClient client;
  private final TaskContext task;
  private final ShuffleReadMetricsReporter metrics;

  /** With {@code mergeWanted}, a map task's adjacent partitions may be fetched as one block. */
  UcxShuffleReader(
      ShuffleDependency<K, Object, C> shuffle,
      Iterator<Tuple2<BlockManagerId, Seq<Tuple3<BlockId, Object, Object>>>> locations,
      boolean mergeWanted,
      BlockStoreClient client,
      TaskContext task,
      ShuffleReadMetricsReporter metrics) {
    this.shuffle = shuffle;
    this.locations = locations;
    this.mergeWanted = mergeWanted;
    this.client = client;
    this.task = task;
    this.metrics = metrics;
  }

  @Override
  public Iterator<Product2<K, C>> read() {
    Iterator<Product2<K, Object>> records = new InterruptibleIterator<>(task, records());
    Option<Aggregator<K, Object, C>> aggregator = shuffle.aggregator().map(this::forReduceSide);
    if (shuffle.keyOrdering().isDefined()) {
      ExternalSorter<K, Object, C> sorter =
          new ExternalSorter<>(
              task,
              aggregator,
              Option.empty(),
              shuffle.keyOrdering(),
              shuffle.serializer(),
              new RowBasedChecksum[0]);
      return new InterruptibleIterator<>(task, sorter.insertAllAndUpdateMetrics(records));
    }
    if (aggregator.isDefined()) {
      return new InterruptibleIterator<>(
          task, cast(aggregator.get().combineValuesByKey(records, task)));
    }
    return cast(records);
  }

  /** The blocks as they arrive, decrypted and decompressed. Closing a stream releases its block. */
  Iterator<Tuple2<BlockId, InputStream>> blocks() {
    return new ShuffleBlockFetcherIterator(
            task,
            client,
            env.blockManager(),
            env.mapOutputTracker(),
            locations,
            env.serializerManager()::wrapStream,
            (long) conf.get(SPARK.REDUCER_MAX_SIZE_IN_FLIGHT()) << 20,
            (int) conf.get(SPARK.REDUCER_MAX_REQS_IN_FLIGHT()),
            (int) conf.get(SPARK.REDUCER_MAX_BLOCKS_IN_FLIGHT_PER_ADDRESS()),
            Math.min(
                (long) conf.get(SPARK.MAX_REMOTE_BLOCK_SIZE_FETCH_TO_MEM()),
                Settings.POOL_LIMIT / 4),
            (int) conf.get(SPARK.SHUFFLE_MAX_ATTEMPTS_ON_NETTY_OOM()),
            isOn(SPARK.SHUFFLE_DETECT_CORRUPT()),
            isOn(SPARK.SHUFFLE_DETECT_CORRUPT_MEMORY()),
            isOn(SPARK.SHUFFLE_CHECKSUM_ENABLED()),
            conf.get(SPARK.SHUFFLE_CHECKSUM_ALGORITHM()),
            metrics,
            mergeWanted && mergedBlocksAreReadable(),
            new SystemClock())
        .toCompletionIterator();
  }

  private Iterator<Product2<K, Object>> records() {
    SerializerInstance serializer = shuffle.serializer().newInstance();
    Iterator<Tuple2<Object, Object>> counted =
        blocks()
            .flatMap(block -> serializer.deserializeStream(block._2()).asKeyValueIterator())
            .map(
                record -> {
                  metrics.incRecordsRead(1);
                  return record;
                });
    return cast(
        CompletionIterator.apply(
            counted,
            () -> {
              task.taskMetrics().mergeShuffleReadMetrics();
              return BoxedUnit.UNIT;
            }));
  }

  /** Where the map side has combined, each value that arrives is a combiner already. */
  private Aggregator<K, Object, C> forReduceSide(Aggregator<K, Object, C> aggregator) {
    return shuffle.mapSideCombine()
        ? cast(
            new Aggregator<K, C, C>(
                combiner -> combiner, aggregator.mergeCombiners(), aggregator.mergeCombiners()))
        : aggregator;
  }

  /** Each partition was written as a stream of its own, so every layer must read them joined. */
  private boolean mergedBlocksAreReadable() {
    CompressionCodec$ codecs = CompressionCodec$.MODULE$;
    return shuffle.serializer().supportsRelocationOfSerializedObjects()
        && !isOn(SPARK.IO_ENCRYPTION_ENABLED())
        && (!isOn(SPARK.SHUFFLE_COMPRESS())
            || codecs.supportsConcatenationOfSerializedStreams(codecs.createCodec(conf)));
  }

  private boolean isOn(ConfigEntry<Object> setting) {
    return (boolean) conf.get(setting);
  }

  /** Java sees neither Scala's covariance nor the types that a deserializer gives. */
  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
  private static <T> T cast(Object value) {
    return (T) value;
  }
}
