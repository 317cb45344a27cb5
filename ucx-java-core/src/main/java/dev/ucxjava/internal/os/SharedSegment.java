package dev.ucxjava.internal.os;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * A System V segment as this process has it attached. Only its owner's user may attach it, and it
 * lasts until the last process has detached it or ended.
 */
public record SharedSegment(int id, long address, long size) {
  // From Linux's ipc.h and shmbuf.h.
  private static final int OWNER_ONLY = 0600;
  private static final int READ_ONLY = 010000;
  private static final int REMOVE = 0;
  private static final int STATUS = 2;
  private static final long STATUS_SIZE = 256;
  private static final long CREATOR_IN_STATUS = 12;
  private static final long MODE_IN_STATUS = 20;
  private static final long SIZE_IN_STATUS = 48;
  private static final long MAKER_IN_STATUS = 80;
  private static final long ATTACHMENTS_IN_STATUS = 88;
  private static final int PERMISSIONS = 0777;

  /** The right to execute, which means nothing here. */
  private static final int MARK = 0100;

  /** A new one, which is zeroed, or null if the system has none to spare. */
  public static @Nullable SharedSegment create(long size) {
    return create(size, OWNER_ONLY);
  }

  /** As {@link #create}, with a mode that {@link #isOfOneKindWith} tells from the usual one. */
  public static @Nullable SharedSegment createMarked(long size) {
    return create(size, OWNER_ONLY | MARK);
  }

  private static @Nullable SharedSegment create(long size, int mode) {
    int id = SystemCall.SHMGET.call(0, size, mode);
    if (id < 0) {
      return null;
    }
    long address = SystemCall.SHMAT.callForAddress(id, 0, 0);
    // Linux lets others attach it all the same, and so no crash can leave it behind.
    SystemCall.SHMCTL.call(id, REMOVE, 0);
    return address < 0 ? null : new SharedSegment(id, address, size);
  }

  /** Another process's, or null unless it can be attached and has at least that size. */
  public static @Nullable SharedSegment attach(int id, long size) {
    return attach(id, size, 0);
  }

  /** As {@link #attach}, with any size, and so that this process cannot write to it. */
  public static @Nullable SharedSegment attachForReading(int id) {
    return attach(id, 0, READ_ONLY);
  }

  private static @Nullable SharedSegment attach(int id, long size, int flags) {
    long address = SystemCall.SHMAT.callForAddress(id, 0, flags);
    if (address < 0) {
      return null;
    }
    SharedSegment segment = new SharedSegment(id, address, 0);
    Status status = segment.status();
    if (status != null && status.size() >= size) {
      return new SharedSegment(id, address, status.size());
    }
    segment.detach();
    return null;
  }

  /** Whether one user has made both, with the same mode. */
  public boolean isOfOneKindWith(SharedSegment other) {
    Status own = status();
    Status others = other.status();
    return own != null
        && others != null
        && own.creator() == others.creator()
        && own.mode() == others.mode();
  }

  /** Whether it is attached anywhere but here. */
  public boolean isAttachedElsewhere() {
    Status status = status();
    return status == null || status.attachments() > 1;
  }

  /** Whether the process that made that segment has ended. */
  public static boolean isOrphan(int id) {
    Status status = new SharedSegment(id, 0, 0).status();
    return status == null || OtherProcess.isGone(status.maker());
  }

  public void detach() {
    SystemCall.SHMDT.call(address);
  }

  private record Status(int creator, int mode, long size, int maker, long attachments) {}

  private @Nullable Status status() {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment fields = arena.allocate(STATUS_SIZE, Long.BYTES);
      if (SystemCall.SHMCTL.call(id, STATUS, fields.address()) != 0) {
        return null;
      }
      return new Status(
          fields.get(JAVA_INT, CREATOR_IN_STATUS),
          fields.get(JAVA_INT, MODE_IN_STATUS) & PERMISSIONS,
          fields.get(JAVA_LONG, SIZE_IN_STATUS),
          fields.get(JAVA_INT, MAKER_IN_STATUS),
          fields.get(JAVA_LONG, ATTACHMENTS_IN_STATUS));
    }
  }
}
