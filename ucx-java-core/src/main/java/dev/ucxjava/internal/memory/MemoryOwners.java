package dev.ucxjava.internal.memory;

import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The scopes whose memory can be kept alive for UCX. One for the process, as memory is. */
public final class MemoryOwners {
  private static final ConcurrentHashMap<MemorySegment.Scope, MemoryOwner> OWNERS =
      new ConcurrentHashMap<>();

  private MemoryOwners() {}

  /** Makes every segment of the scope go without a copy, with the owner retained meanwhile. */
  public static void register(MemorySegment.Scope scope, MemoryOwner owner) {
    OWNERS.put(scope, owner);
  }

  public static void unregister(MemorySegment.Scope scope) {
    OWNERS.remove(scope);
  }

  static Stream<MemoryOwner> all() {
    return OWNERS.values().stream();
  }

  static boolean isRegistered(MemorySegment.Scope scope) {
    return OWNERS.containsKey(scope);
  }

  /**
   * Retains what keeps this part of the segment valid, or returns null if nothing of ours does.
   *
   * @throws IllegalStateException if the memory has been closed
   */
  public static @Nullable MemoryOwner pin(MemorySegment segment, long offset, long length) {
    if (!segment.isNative()) {
      return null;
    }
    requireAlive(segment);
    Loan loan = Loan.pinCovering(segment, offset, length);
    return loan != null ? loan : pinScope(segment.scope());
  }

  /** As {@link #pin}, for each of the segments that has an owner. */
  public static List<MemoryOwner> pinAll(List<MemorySegment> segments) {
    List<MemoryOwner> owners = new ArrayList<>();
    try {
      segments.forEach(
          each -> Optional.ofNullable(pin(each, 0, each.byteSize())).ifPresent(owners::add));
    } catch (RuntimeException e) {
      MemoryOwner.releaseAfter(e, owners.iterator(), Runnable::run);
      throw e;
    }
    return owners;
  }

  static @Nullable MemoryOwner pinScope(MemorySegment.Scope scope) {
    MemoryOwner owner = OWNERS.get(scope);
    if (owner != null && !owner.tryRetain()) {
      throw closed();
    }
    return owner;
  }

  static void requireAlive(MemorySegment segment) {
    if (!segment.scope().isAlive()) {
      throw closed();
    }
  }

  private static IllegalStateException closed() {
    return new IllegalStateException("the segment's arena or buffer is closed");
  }
}
