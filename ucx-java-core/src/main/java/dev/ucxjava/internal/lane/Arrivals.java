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

  /** Has the active messages with that id reported from now on, if they are not anyway. */
  default void acceptMessages(int id) {}

  /**
   * Brings a message's bytes to the transfer's memory, and returns a {@link LaneStatus}. The handle
   * is 0 if there are none.
   */
  int fetch(Transfer receive, Form form, long handle, @Nullable Lane from);

  /** In place of a fetch, hands over the block that holds the whole body, if one does. */
  default @Nullable Block adopt(long handle) {
    return null;
  }

  /** Throws a message away; its sender sees success. */
  void drop(Form form, long handle);

  /** Copies between host and device memory, and returns whether it could. */
  boolean copyOnDevice(long from, long to, long size);
}
