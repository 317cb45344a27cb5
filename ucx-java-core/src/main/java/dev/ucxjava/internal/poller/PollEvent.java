package dev.ucxjava.internal.poller;

import dev.ucxjava.UcxException;
import dev.ucxjava.internal.memory.Payloads;
import dev.ucxjava.internal.transfer.StagedCopy;
import org.jspecify.annotations.Nullable;

/**
 * One thing for a poller's owner to hear. It is reused once the handler is called, so read first.
 */
public final class PollEvent {
  public enum Kind {
    CONNECTED,
    SENT,
    RECEIVED,
    FAILED,
    UNMATCHED,
    MESSAGE,
    WRITABLE,
    CLOSED,
    /** Code of the user's that the engine has put off. It is run, not reported. */
    TASK
  }

  final StagedCopy copy;
  Kind kind = Kind.TASK;
  @Nullable LinkCore link;
  long token;
  long tag;
  long size;

  /** The failure, message or task that some kinds carry. */
  @Nullable Object detail;

  PollEvent(Payloads payloads) {
    this.copy = new StagedCopy(payloads);
  }

  public Kind kind() {
    return kind;
  }

  public @Nullable LinkCore link() {
    return link;
  }

  public long token() {
    return token;
  }

  public long tag() {
    return tag;
  }

  public long size() {
    return size;
  }

  /** Of a failure or a close. It can be asked for once. */
  public @Nullable UcxException takeFailure() {
    return (UcxException) takeDetail();
  }

  @Nullable Object takeDetail() {
    Object taken = detail;
    detail = null;
    return taken;
  }
}
