package dev.ucxjava.internal.remote;

import dev.ucxjava.UcxException;
import org.jspecify.annotations.Nullable;

/** The failed operations on a region that no flush has reported, known by their numbers. */
final class UnreportedFailures {
  private @Nullable UcxException failure;
  private long first;
  private long last;
  private boolean fenced;

  void add(long number, UcxException cause) {
    if (failure == null || number < first) {
      failure = cause;
      first = number;
    }
    last = Math.max(last, number);
  }

  /** A fence has passed. If something before it failed, nothing after it may take effect. */
  void fence(long number) {
    fenced |= failure != null && first < number;
  }

  /** The failure that operations fail with for now, if any. */
  @Nullable UcxException fencedOff() {
    return fenced ? failure : null;
  }

  /** What the flush with that number fails with, if anything. */
  @Nullable UcxException report(long number) {
    UcxException reported = failure;
    if (reported == null || first > number) {
      return null;
    }
    fenced = false;
    first = number;
    failure = last > number ? reported : null;
    return reported;
  }
}
