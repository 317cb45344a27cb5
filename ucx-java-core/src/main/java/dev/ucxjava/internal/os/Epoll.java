package dev.ucxjava.internal.os;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ucxjava.UcxException;
import dev.ucxjava.internal.bindings.libc.Libc;
import dev.ucxjava.internal.bindings.libc.pollfd;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The descriptors that one engine waits on, and a way to end that wait. For the thread that has the
 * engine, except where it says otherwise.
 */
public final class Epoll {
  /** Whoever reads or writes a descriptor. It may be called when there is nothing to do. */
  public interface Watcher {
    void ready();
  }

  public static final int NOTHING = 0;
  public static final int READABLE = 1;
  public static final int WRITABLE = 4;

  // From Linux's eventpoll.h, where an event is packed on x86-64 alone.
  private static final int ADD = 1;
  private static final int DELETE = 2;
  private static final int MODIFY = 3;
  private static final int PRIVATE = 0x80000;
  private static final int NONBLOCKING = 0x800;
  private static final long DATA = System.getProperty("os.arch").equals("amd64") ? 4 : 8;
  private static final long EVENT_SIZE = DATA + Long.BYTES;
  private static final int MOST_EVENTS = 64;

  private final int descriptor;
  private final int alarm;

  // The first two are shared with the threads that sleep and wake, and so never freed by hand.
  private final MemorySegment watched = pollfd.allocate(Arena.ofAuto());
  private final MemorySegment one = Arena.ofAuto().allocateFrom(JAVA_LONG, 1);
  private final MemorySegment events = Arena.ofAuto().allocate((MOST_EVENTS + 1) * EVENT_SIZE);

  private final long scratch = events.address() + MOST_EVENTS * EVENT_SIZE;
  private @Nullable Watcher[] watchers = new Watcher[0];
  private boolean closed;

  public Epoll() {
    Descriptors.require("creating a worker", 2);
    descriptor = Errno.check("creating an epoll set", SystemCall.EPOLL_CREATE1.call(PRIVATE));
    alarm = SystemCall.EVENTFD.call(0, PRIVATE | NONBLOCKING, 0);
    try {
      watch(Errno.check("creating an event descriptor", alarm), READABLE, null);
    } catch (UcxException e) {
      SystemCall.CLOSE.call(descriptor);
      SystemCall.CLOSE.call(alarm);
      throw e;
    }
    pollfd.fd(watched, descriptor);
    pollfd.events(watched, (short) Libc.POLLIN());
  }

  /** With no watcher, the descriptor only ends a sleep. */
  public void watch(int watchedDescriptor, int interest, @Nullable Watcher watcher) {
    // First, as the heap may be full.
    if (watchedDescriptor >= watchers.length) {
      watchers = Arrays.copyOf(watchers, 2 * watchedDescriptor + 1);
    }
    Errno.check("watching a descriptor", control(ADD, watchedDescriptor, interest));
    watchers[watchedDescriptor] = watcher;
  }

  public void change(int watchedDescriptor, int interest) {
    control(MODIFY, watchedDescriptor, interest);
  }

  /** Must come before the descriptor's close. One that is not watched is passed over. */
  public void forget(int watchedDescriptor) {
    if (watchedDescriptor >= 0 && watchedDescriptor < watchers.length) {
      control(DELETE, watchedDescriptor, NOTHING);
      watchers[watchedDescriptor] = null;
    }
  }

  /** Calls the watchers of what is ready now, and returns whether there were any. */
  public boolean dispatch() {
    int count = SystemCall.EPOLL_WAIT.call(descriptor, events.address(), MOST_EVENTS, 0, 0);
    boolean any = false;
    for (int i = 0; i < count; i++) {
      Watcher watcher =
          watchers[(int) NativeMemory.getLong(events.address() + i * EVENT_SIZE + DATA)];
      if (watcher != null) {
        watcher.ready();
        any = true;
      }
    }
    return any;
  }

  /** Swallows an earlier {@link #wake()}, and returns whether there was one. */
  public boolean takeAlarm() {
    return SystemCall.READ.call(alarm, scratch, Long.BYTES) > 0;
  }

  /** Waits until a descriptor is ready. Other threads may use the set meanwhile. */
  public void sleep(int millis) {
    Libc.poll(watched, 1, millis);
  }

  /** Ends the current or next {@link #sleep}. For any thread, even after the close. */
  public synchronized void wake() {
    if (!closed) {
      SystemCall.WRITE.call(alarm, one.address(), Long.BYTES);
    }
  }

  /** Wakes a sleeper first, as closing a descriptor does not end a poll of it. */
  public synchronized void close() {
    wake();
    closed = true;
    SystemCall.CLOSE.call(descriptor);
    SystemCall.CLOSE.call(alarm);
  }

  private int control(int operation, int watchedDescriptor, int interest) {
    NativeMemory.putInt(scratch, interest);
    NativeMemory.putLong(scratch + DATA, watchedDescriptor);
    return SystemCall.EPOLL_CTL.call(descriptor, operation, watchedDescriptor, scratch, 0);
  }
}
