package dev.ucxjava;

import dev.ucxjava.internal.poller.MessageCursor;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * The active message that a poller is reporting. One object stands for each in turn, so it is valid
 * only during {@link PollHandler#onMessage}.
 */
public final class PolledMessage {
  private final MessageCursor cursor;

  PolledMessage(MessageCursor cursor) {
    this.cursor = cursor;
  }

  /** The id it was sent with. */
  public int id() {
    return cursor.id();
  }

  /** Who sent it. Null only on the plain wire, if the sender left out UCX's reply flag. */
  public @Nullable Link sender() {
    return Link.of(cursor.sender());
  }

  /** The size of the body, in bytes. */
  public long size() {
    return cursor.size();
  }

  /** The size of the header, in bytes. Ask before receiving the body. */
  public int headerSize() {
    return cursor.headerSize();
  }

  /** Copies the header to that place. Do so before receiving the body. */
  public void copyHeader(MemorySegment target, long offset) {
    cursor.copyHeader(target, offset);
  }

  /** Receives the body to that place; {@link PollHandler#onReceived} gives the id as the tag. */
  public void receiveInto(MemorySegment into, long offset, long token) {
    cursor.receiveInto(into, offset, token);
  }

  /** Whether it was sent with {@link Endpoint#request}. */
  public boolean isRequest() {
    return cursor.isRequest();
  }

  /**
   * Undertakes to answer the request, now or later, and returns what {@link Link#reply} needs. A
   * request whose ticket nobody takes is rejected.
   */
  public long ticket() {
    return cursor.ticket();
  }
}
