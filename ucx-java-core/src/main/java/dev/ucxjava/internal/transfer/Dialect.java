package dev.ucxjava.internal.transfer;

import dev.ucxjava.internal.connection.Connection;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** How messages are addressed on one wire, and what the wire can say. For any thread. */
public interface Dialect {

  /** Refuses a tag that the wire cannot carry. */
  void checkTag(long tag);

  /** The mask in the engine's terms, where all ones stands for an exact match. */
  long normalMask(long mask);

  /** Refuses a feature that needs control messages, unless the wire has them. */
  void requireControl(String feature);

  /** Whether the wire has messages of its own: credits, refusals, leases and a goodbye. */
  boolean hasControl();

  /** The connection as a message's sender, or null if tag messages do not tell theirs. */
  @Nullable Connection asSender(@Nullable Connection connection);

  /** The tag as part of a sentence. */
  String describeTag(long tag);

  /** The tag for all frames of the list with that number. */
  long frameTag(long list);

  /** How many bytes of its own the wire puts in front of an active message's header. */
  int prefixSize(WireFormat.Kind kind);

  /** How long a fetch may take before it is given up, or null if heartbeats watch over it. */
  @Nullable Duration fetchTimeout(long size, Duration peerTimeout);
}
