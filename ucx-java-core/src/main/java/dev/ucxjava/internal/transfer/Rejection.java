package dev.ucxjava.internal.transfer;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ucxjava.MessageRejectedException;
import dev.ucxjava.internal.connection.Connection;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;

/** Why a message was not handled, as its sender is told. The library's own give only their code. */
public record Rejection(int code, String reason) {
  public static final Rejection HANDLER_FAILED =
      new Rejection(MessageRejectedException.HANDLER_FAILED, "");
  public static final Rejection NO_REPLY = new Rejection(MessageRejectedException.NO_REPLY, "");
  public static final Rejection REPLY_FAILED =
      new Rejection(MessageRejectedException.REPLY_FAILED, "");
  public static final Rejection CLOSED = new Rejection(MessageRejectedException.CLOSED, "");

  private static final int LONGEST_REASON = 400;

  /** Reads a message's header, which has at least a word. */
  public static Rejection decode(MemorySegment header) {
    byte[] text = header.asSlice(Long.BYTES).toArray(JAVA_BYTE);
    return new Rejection((int) header.get(JAVA_LONG, 0), new String(text, UTF_8));
  }

  MemorySegment encode() {
    byte[] text = reason.substring(0, Math.min(reason.length(), LONGEST_REASON)).getBytes(UTF_8);
    return MemorySegment.ofBuffer(
        ByteBuffer.allocate(Long.BYTES + text.length)
            .order(LITTLE_ENDIAN)
            .putLong(code)
            .put(text)
            .flip());
  }

  MessageRejectedException toException(Connection peer) {
    String meaning =
        switch (code) {
          case MessageRejectedException.HANDLER_FAILED ->
              "its handler failed; the peer has logged why";
          case MessageRejectedException.NO_REPLY -> "its handler ended without a reply";
          case MessageRejectedException.REPLY_FAILED -> "its reply could not be sent";
          case MessageRejectedException.CLOSED -> "closed, not handled";
          // It stays one line of a log, whatever the peer has put in it.
          default -> reason.replaceAll("\\p{Cntrl}", " ");
        };
    return new MessageRejectedException(
        "at " + peer + ", with code " + code + ", a message was rejected: " + meaning,
        code,
        code < 0 ? meaning : reason);
  }
}
