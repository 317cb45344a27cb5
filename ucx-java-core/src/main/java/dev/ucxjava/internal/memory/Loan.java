package dev.ucxjava.internal.memory;

import java.lang.foreign.MemorySegment;
import java.util.Comparator;
import java.util.Map;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Memory that its user promises to keep valid until told otherwise.
 *
 * <p>A loan is found by address within the lender's scope. A scope of its own would be quicker to
 * find, but either costs a shared arena's close or lets Java read the memory after its release.
 */
public final class Loan extends MemoryOwner {
  /** Loans rarely overlap; past this many the search gives up, and the memory is copied. */
  private static final int MOST_OVERLAPS = 16;

  private static final Comparator<Extent> BY_ADDRESS =
      Comparator.comparingLong(Extent::start).thenComparingLong(Extent::number);
  private static final Map<MemorySegment.Scope, TreeSet<Extent>> OPEN = new ConcurrentHashMap<>();
  private static long nextNumber;
  private static volatile boolean anyOpen;
  private static volatile Watcher watcher = (_, _) -> {};

  /** Learns of lent memory just before its lender does, who may then free it. */
  public interface Watcher {
    void returned(long address, long size);
  }

  private final MemorySegment.Scope scope;
  private final Extent extent;
  private final @Nullable MemoryOwner underlying;
  private final Runnable released;
  private final Origin origin;
  private final AtomicInteger handles = new AtomicInteger(1);

  private record Extent(long start, long end, long number, @Nullable Loan loan) {}

  private Loan(
      MemorySegment segment, @Nullable MemoryOwner underlying, Runnable released, long number) {
    super(underlying == null ? MemoryKind.UNKNOWN : underlying.kind());
    this.scope = segment.scope();
    this.extent =
        new Extent(segment.address(), segment.address() + segment.byteSize(), number, this);
    this.underlying = underlying;
    this.released = released;
    this.origin = underlying == null ? Origin.ofForeign(segment) : underlying.origin();
  }

  /** Opens a loan of native memory. */
  public static Loan of(MemorySegment segment, Runnable released) {
    if (!segment.isNative()) {
      throw new IllegalArgumentException(
          "a heap segment cannot be borrowed, as the collector moves it; pass it to send or"
              + " receive as it is, and it is copied");
    }
    MemoryOwners.requireAlive(segment);
    MemoryOwner underlying = MemoryOwners.pinScope(segment.scope());
    synchronized (OPEN) {
      Loan loan = new Loan(segment, underlying, released, nextNumber++);
      OPEN.computeIfAbsent(loan.scope, _ -> new TreeSet<>(BY_ADDRESS)).add(loan.extent);
      anyOpen = true;
      return loan;
    }
  }

  /** Sets the process's one watcher, for memory that is not the library's own. */
  public static void watchReturns(Watcher newWatcher) {
    watcher = newWatcher;
  }

  @Override
  public boolean tryAddHandle() {
    return handles.getAndUpdate(count -> count == 0 ? 0 : count + 1) > 0;
  }

  @Override
  public void closeHandle() {
    if (handles.decrementAndGet() == 0) {
      end();
    }
  }

  /** Takes no new operation, and drops the lender's reference. Call it once. */
  public void end() {
    synchronized (OPEN) {
      OPEN.computeIfPresent(
          scope, (_, extents) -> extents.remove(extent) && extents.isEmpty() ? null : extents);
      anyOpen = !OPEN.isEmpty();
    }
    release();
  }

  @Override
  public Origin origin() {
    return origin;
  }

  static boolean anyIn(MemorySegment.Scope scope) {
    return anyOpen && OPEN.containsKey(scope);
  }

  static @Nullable Loan pinCovering(MemorySegment segment, long offset, long length) {
    // Memory of a scope without loans must not queue for the lock that all threads share.
    if (!anyIn(segment.scope())) {
      return null;
    }
    long start = segment.address() + offset;
    synchronized (OPEN) {
      TreeSet<Extent> extents = OPEN.get(segment.scope());
      Extent candidate =
          extents == null ? null : extents.floor(new Extent(start, start, Long.MAX_VALUE, null));
      for (int i = 0; extents != null && candidate != null && i < MOST_OVERLAPS; i++) {
        Loan loan = candidate.loan();
        if (candidate.end() >= start + length && loan != null && loan.tryRetain()) {
          return loan;
        }
        candidate = extents.lower(candidate);
      }
      return null;
    }
  }

  @Override
  protected void free() {
    try {
      if (underlying == null) {
        watcher.returned(extent.start(), extent.end() - extent.start());
      }
      released.run();
    } finally {
      if (underlying != null) {
        underlying.release();
      }
    }
  }
}
