package dev.ucxjava;

import org.jspecify.annotations.Nullable;

/**
 * Takes what {@link Poller#poll} reports, on the polling thread. Each method may start operations,
 * but not poll. An exception leaves {@code poll}, and the next poll goes on with the next event.
 */
public interface PollHandler {
  /** A link has opened: one that was dialled, or one that a listener accepted. */
  default void onConnected(Link link) {}

  /** A send has ended, and its memory may be used again. */
  default void onSent(Link link, long token) {}

  /** A receive has ended. The link is null if it was for any peer on the plain wire. */
  default void onReceived(@Nullable Link link, long token, long tag, long size) {}

  /** A send or receive has failed. The link is null if it concerned none. */
  void onFailed(@Nullable Link link, long token, UcxException failure);

  /**
   * A tag message has arrived that no receive was waiting for. By now one may have taken it; {@link
   * Link#probe} tells. The link is null on the plain wire.
   */
  default void onUnmatched(@Nullable Link link, long tag, long size) {}

  /**
   * An active message has arrived. It is valid only during this call, and dropped if left alone.
   */
  default void onMessage(PolledMessage message) {}

  /** A link that refused a send has room again. */
  default void onWritable(Link link) {}

  /** A link has ended, or could not be opened. The failure is null after an orderly close. */
  default void onClosed(Link link, @Nullable UcxException failure) {}
}
