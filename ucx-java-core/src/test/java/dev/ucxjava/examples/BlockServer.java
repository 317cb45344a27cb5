package dev.ucxjava.examples;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ucxjava.ActiveMessage;
import dev.ucxjava.Buffer;
import dev.ucxjava.Context;
import dev.ucxjava.Listener;
import dev.ucxjava.Worker;
import dev.ucxjava.WorkerStats;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Executor;

/** Serves blocks by key. The pool's limit holds back puts that come too fast. */
public final class BlockServer implements AutoCloseable {
  static final int PUT = 1;
  static final int GET = 2;
  static final int NOT_FOUND = 404;

  private final Worker worker;
  private final Listener listener;

  interface Store {
    /** It may block, and is done with the segment when it returns. */
    void put(long key, MemorySegment block);

    /** The caller closes the buffer. */
    Optional<Buffer> get(long key);
  }

  BlockServer(Context context, InetSocketAddress address, Store store, Executor disk) {
    worker = context.newWorker();
    worker.onMessage(
        PUT,
        put ->
            put.receive()
                .thenComposeAsync(
                    block -> {
                      try (block) {
                        if (!put.cancelled().isDone()) {
                          store.put(keyOf(put), block.segment());
                        }
                        return put.reply(MemorySegment.NULL);
                      }
                    },
                    disk));
    worker.onMessage(
        GET,
        get -> {
          try (Buffer block = store.get(keyOf(get)).orElse(null)) {
            if (block == null) {
              get.reject(NOT_FOUND, "no block " + keyOf(get));
              return null;
            }
            return get.reply(block.segment());
          }
        });
    listener = worker.listen(address, _ -> {});
  }

  InetSocketAddress address() {
    return listener.localAddress();
  }

  WorkerStats stats() {
    return worker.stats();
  }

  @Override
  public void close() {
    worker.drain(Duration.ofSeconds(30)).join();
  }

  private static long keyOf(ActiveMessage message) {
    return message.header().get(JAVA_LONG, 0);
  }
}
