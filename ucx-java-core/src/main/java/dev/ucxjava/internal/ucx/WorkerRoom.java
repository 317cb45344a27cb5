package dev.ucxjava.internal.ucx;

import dev.ucxjava.Configuration;
import dev.ucxjava.Transport;
import dev.ucxjava.UcxException;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.os.Descriptors;
import dev.ucxjava.internal.os.SharedSegment;
import java.io.File;
import java.util.List;
import java.util.function.IntSupplier;

/**
 * Lets UCX create a worker only if its descriptors and shared memory will fit. UCX names no cause
 * when they do not, and not every version survives it.
 */
final class WorkerRoom {
  private static final String WHAT = "creating a worker";
  private static final int DESCRIPTORS = 6;
  private static final int DESCRIPTORS_PER_TRANSPORT = 2;

  /** More than UCX adds to each receive buffer. */
  private static final int BUFFER_OVERHEAD = 512;

  /** What UCX grows a pool by, where the option is no number. */
  private static final int USUAL_BUFFERS = 512;

  private WorkerRoom() {}

  /** Returns the status of the creation, or throws in its place. */
  static int admit(UcpContext context, IntSupplier creation) {
    List<String> names = context.transports().stream().map(Transport::name).toList();
    Descriptors.require(WHAT, DESCRIPTORS + DESCRIPTORS_PER_TRANSPORT * names.size());
    Configuration options = context.configuration();
    if (names.contains("sysv")) {
      requireSegments(queueSize(options, "SYSV_"), poolSize(options, "SYSV_"));
    }
    if (!names.contains("posix")) {
      return creation.getAsInt();
    }
    // Two threads must not count on the same room.
    synchronized (WorkerRoom.class) {
      // UCX allocates nothing there while less than its minimum is free.
      requireSpace(
          options.option("POSIX_DIR").value(),
          queueSize(options, "POSIX_")
              + Math.max(poolSize(options, "POSIX_"), number(options, "POSIX_SHM_MIN_SIZE")));
      return creation.getAsInt();
    }
  }

  private static void requireSegments(long queueSize, long poolSize) {
    SharedSegment queue = SharedSegment.create(queueSize);
    SharedSegment pool = queue == null ? null : SharedSegment.create(poolSize);
    if (queue != null) {
      queue.detach();
    }
    if (pool == null) {
      throw new UcxException(
          WHAT
              + " failed: the host has no two System V segments of "
              + ((queueSize + poolSize) >> 10)
              + " KiB in all to spare; raise kernel.shmmni, shmall or shmmax, or set TLS=^sysv",
          UcxStatus.NO_RESOURCE);
    }
    pool.detach();
  }

  private static void requireSpace(String folder, long size) {
    long free = new File(folder).getUsableSpace();
    if (free < size) {
      throw new UcxException(
          WHAT
              + " failed: it needs "
              + (size >> 10)
              + " KiB of "
              + folder
              + ", and "
              + (free >> 10)
              + " KiB are free; enlarge that, or set TLS=^posix",
          UcxStatus.NO_RESOURCE);
    }
  }

  private static long queueSize(Configuration options, String prefix) {
    return (number(options, prefix + "FIFO_SIZE") + 1) * number(options, prefix + "FIFO_ELEM_SIZE");
  }

  /** The pool grows until each entry of the queue has a buffer, and one is left. */
  private static long poolSize(Configuration options, String prefix) {
    long step = number(options, prefix + "RX_BUFS_GROW");
    step = step == 0 ? USUAL_BUFFERS : step;
    long buffers = Math.ceilDiv(number(options, prefix + "FIFO_SIZE") + 1, step) * step;
    return buffers * (number(options, prefix + "SEG_SIZE") + BUFFER_OVERHEAD);
  }

  /** Gives 0 for a word such as "auto", and for an option that this UCX lacks. */
  private static long number(Configuration options, String key) {
    return options.options().stream()
        .filter(option -> option.key().equals(key))
        .mapToLong(option -> UcpConfig.bytesOf(option.value()).orElse(0))
        .sum();
  }
}
