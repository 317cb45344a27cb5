package dev.ucxjava.internal.os;

import dev.ucxjava.UcxStatus;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * How much memory the kernel lets a process register with RDMA adapters.
 *
 * @param bytes {@link Long#MAX_VALUE} if there is no limit, or no adapter
 */
public record LockLimit(long bytes) {
  /** A worker with one adapter locks 70 MiB and more, and messages have their {@link #share}. */
  public static final long PER_WORKER = 128 << 20;

  private static final LockLimit NONE = new LockLimit(Long.MAX_VALUE);
  private static final int CAP_IPC_LOCK = 14;
  private static final Pattern SOFT_LIMIT = Pattern.compile("Max locked memory +(\\d{1,18}) ");
  private static final Pattern CAPABILITIES = Pattern.compile("CapEff:\\s+(\\p{XDigit}{1,16})");

  /** Read as the first context is configured, and so never under a worker's lock. */
  public static final LockLimit OF_PROCESS =
      Files.exists(Path.of("/dev/infiniband"))
          ? parse(read("limits"), read("status"), read("uid_map"))
          : NONE;

  /** From the texts of those three files of a process. */
  public static LockLimit parse(String limits, String status, String userMap) {
    Matcher limit = SOFT_LIMIT.matcher(limits);
    Matcher capabilities = CAPABILITIES.matcher(status);
    // The root of a user namespace has every capability, but none that counts here.
    boolean exempt =
        capabilities.find()
            && (Long.parseUnsignedLong(capabilities.group(1), 16) >> CAP_IPC_LOCK & 1) != 0
            && (userMap.isEmpty() || userMap.strip().endsWith(" 4294967295"));
    return limit.find() && !exempt ? new LockLimit(Long.parseLong(limit.group(1))) : NONE;
  }

  public boolean isFinite() {
    return bytes != Long.MAX_VALUE;
  }

  /**
   * What messages in flight may register, and also what UCX may keep registered for reuse. The rest
   * is left to its queues and bounce buffers, without which a connection fails.
   */
  public long share() {
    return isFinite() ? bytes / 4 : bytes;
  }

  /** Whether one more worker can use RDMA, beside so many others and so many locked bytes. */
  public boolean admitsWorker(int others, long locked) {
    return (others + 1) * PER_WORKER <= bytes && locked <= bytes - PER_WORKER / 4 * 3;
  }

  /** The limit and its remedy, as a clause. */
  public String describe() {
    return isFinite()
        ? "RDMA needs locked memory, and this process may lock only "
            + (bytes >> 10)
            + " KiB (ulimit -l); lift that with ulimit -l unlimited, LimitMEMLOCK=infinity in a"
            + " systemd unit, or docker run --ulimit memlock=-1"
        : "locked memory (ulimit -l) is not limited";
  }

  /** An ending for the message of a failure that the limit could explain, or else nothing. */
  public String hintFor(int status) {
    UcxStatus named = UcxStatus.of(status);
    return isFinite() && (named == UcxStatus.IO_ERROR || named == UcxStatus.NO_MEMORY)
        ? "; " + describe()
        : "";
  }

  private static String read(String file) {
    return ProcFiles.read(ProcFiles.SELF.resolve(file));
  }
}
