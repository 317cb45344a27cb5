package dev.ucxjava.internal.lane;

import dev.ucxjava.internal.memory.Block;
import org.jspecify.annotations.Nullable;

/**
 * The bodies of the messages that have come in on a network. For the thread that has the engine.
 */
public interface Arrivals {
  /** Where the bytes of a message are. */
  enum Form {
    /** The network has a tag message's bytes, or will fetch them. */
    TAGGED,
    /** An active message whose body is here, or on its way. */
    EAGER,
    /** An active message whose body is still with the sender. */
    RENDEZVOUS;

    public boolean hasTag() {
      return this == TAGGED;
    }
  }

  /** How much of a message its sender has sent. */
  enum Standing {
    WHOLE,
    /** Its body waits for a receive. */
    OFFERED,
    /** Its body waits for a receive, or for room in the window. */
    DEFERRED
  }

  /** Has the active messages with that id reported from now on, if they are not anyway. */
  default void acceptMessages(int id) {}

  /**
   * Brings a message's bytes to the transfer's memory, and returns a {@link LaneStatus}. The handle
   * is 0 if there are none.
   */
  int fetch(Transfer receive, Form form, long handle, @Nullable Lane from);

  /** Has a deferred body come now, to be kept until it is fetched. */
  default void fetchAhead(long handle) {}

  /** The block that holds the whole body, if one does. It lasts until the fetch or the drop. */
  default @Nullable Block blockOf(long handle) {
    return null;
  }

  /** Whether a fetch would fail, and write nothing. */
  default boolean isLost(long handle) {
    return false;
  }

  /** Copies all of a message from host memory, and returns a {@link LaneStatus}. */
  int copy(long from, Transfer receive);

  /** Throws a message away; its sender sees success. */
  void drop(Form form, long handle);

  /** Copies between host and device memory, and returns whether it could. */
  boolean copyOnDevice(long from, long to, long size);
}
