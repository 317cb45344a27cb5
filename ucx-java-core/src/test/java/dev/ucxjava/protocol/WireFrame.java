package dev.ucxjava.protocol;

import static dev.ucxjava.protocol.RawSocket.NOTHING;
import static dev.ucxjava.protocol.RawSocket.fields;
import static dev.ucxjava.protocol.RawSocket.join;
import static dev.ucxjava.protocol.RawSocket.words;

import java.nio.ByteBuffer;
import java.util.Arrays;

/** A frame of docs/protocol.md. The size is that of the body, whether it follows or not. */
@SuppressWarnings("ArrayRecordComponent")
record WireFrame(int type, long label, byte[] header, long size, byte[] body) {
  static final int TAG = 0;
  static final int MESSAGE = 1;
  static final int TAG_OFFER = 2;
  static final int MESSAGE_OFFER = 3;
  static final int FETCH = 4;
  static final int DECLINE = 5;
  static final int PIECE = 6;
  static final int PUT = 7;
  static final int GET = 8;
  static final int FLUSH = 9;
  static final int FLUSHED = 10;
  static final int HEARTBEAT = 11;
  static final int BROUGHT = 12;
  static final int PUT_RANGES = 13;
  static final int GET_RANGES = 14;

  /** The kinds of active message. */
  static final class Kind {
    static final int ONE_WAY = 0;
    static final int REQUEST = 1;
    static final int CONFIRMED = 2;
    static final int HELLO = 3;
    static final int GOODBYE = 4;
    static final int ACKNOWLEDGE = 5;
    static final int DONE = 6;
    static final int CREDIT = 7;
    static final int REFUSAL = 8;
    static final int ATTACH = 9;
    static final int GRANT = 10;
    static final int REVOKE = 11;
    static final int RELEASE = 12;
    static final int ATOMIC = 13;
    static final int RESULT = 14;
    static final int ENVELOPES = 15;
    static final int CANCEL = 16;
    static final int RETRACT = 17;

    private Kind() {}
  }

  static WireFrame of(int type, long label, byte[] header, byte[] body) {
    return new WireFrame(type, label, header, body.length, body);
  }

  static WireFrame bare(int type, long label) {
    return of(type, label, NOTHING, NOTHING);
  }

  static WireFrame tagged(long tag, byte[] body) {
    return of(TAG, tag, NOTHING, body);
  }

  static WireFrame message(int id, byte[] header, byte[] body) {
    return of(MESSAGE, 0, join(words(Kind.ONE_WAY | (long) id << 16), header), body);
  }

  static WireFrame request(int id, long replyTag, byte[] header, byte[] body) {
    return of(MESSAGE, 0, join(words(Kind.REQUEST | (long) id << 16, replyTag), header), body);
  }

  static WireFrame control(int kind, long argument, long... rest) {
    return of(MESSAGE, 0, join(words(kind, argument), words(rest)), NOTHING);
  }

  static WireFrame put(long lease, long offset, byte[] body) {
    return of(PUT, lease, words(offset), body);
  }

  static WireFrame get(long lease, long offset, long size) {
    return new WireFrame(GET, lease, words(offset), size, NOTHING);
  }

  /** The numbers are an offset and a size for each range. */
  static WireFrame putRanges(long lease, byte[] body, long... ranges) {
    return of(PUT_RANGES, lease, words(ranges), body);
  }

  static WireFrame getRanges(long lease, long size, long... ranges) {
    return new WireFrame(GET_RANGES, lease, words(ranges), size, NOTHING);
  }

  static long replyTag(long number) {
    return 1L << 63 | 1L << 44 | number;
  }

  static byte[] head(int type, long headerSize, long size, long label) {
    return words(type | headerSize << 8 | size << 22, label);
  }

  static WireFrame read(RawSocket socket) {
    ByteBuffer head = fields(socket.read(16));
    long first = head.getLong();
    int type = (int) first & 0x1f;
    long size = first >>> 22;
    byte[] header = socket.read((int) (first >>> 8) & 0x3fff);
    boolean follows =
        type == TAG || type == MESSAGE || type == PIECE || type == PUT || type == PUT_RANGES;
    return new WireFrame(
        type, head.getLong(), header, size, follows ? socket.read((int) size) : NOTHING);
  }

  byte[] encode() {
    return join(head(type, header.length, size, label), header, body);
  }

  /** The offer of this message. */
  WireFrame offered() {
    return new WireFrame(type + TAG_OFFER, label, header, size, NOTHING);
  }

  /** This offer, as the message that it stands for. */
  WireFrame fetched(byte[] bytes) {
    return of(type - TAG_OFFER, label, header, bytes);
  }

  boolean isOffer() {
    return type == TAG_OFFER || type == MESSAGE_OFFER;
  }

  boolean isControl(int kind) {
    return type == MESSAGE && kind() == kind;
  }

  /** Whether it costs credit, and counts for a goodbye. */
  boolean isCounted() {
    return type == TAG || isOffer() || (type == MESSAGE && kind() <= Kind.CONFIRMED);
  }

  long cost() {
    boolean isReply = type == TAG_OFFER && label >>> 44 == replyTag(0) >>> 44;
    return isReply ? 0 : 512 + header.length + (isOffer() ? 0 : size);
  }

  int kind() {
    return (int) word(0) & 0xffff;
  }

  int id() {
    return (int) (word(0) >>> 16) & 0xffff;
  }

  long argument() {
    return word(1);
  }

  long word(int index) {
    return fields(header).getLong(index * Long.BYTES);
  }

  /** The header after the kind and the argument. */
  byte[] rest() {
    return Arrays.copyOfRange(header, kind() == Kind.ONE_WAY ? 8 : 16, header.length);
  }
}
