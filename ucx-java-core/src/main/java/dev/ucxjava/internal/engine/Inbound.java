package dev.ucxjava.internal.engine;

import dev.ucxjava.internal.engine.WireFormat.Kind;
import dev.ucxjava.internal.ucx.NativeMemory;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A message that has arrived, and whose bytes UCX holds or has yet to fetch. */
public final class Inbound {
  enum Form {
    TAGGED,
    /** A tag message out of a batch, whose bytes are in {@link Inbound#words}. */
    BATCHED,
    EAGER,
    RENDEZVOUS;

    boolean hasTag() {
      return this == TAGGED || this == BATCHED;
    }
  }

  private static final int USUAL_WORDS = 8;

  /** Its place among all held messages, or among those recorded but not yet looked at. */
  final Chain.Node<Inbound> heldNode = new Chain.Node<>(this);

  final Chain.Node<Inbound> bySenderNode = new Chain.Node<>(this);
  final Chain.Node<Inbound> byTagNode = new Chain.Node<>(this);

  Form form = Form.TAGGED;
  Kind kind = Kind.MESSAGE;
  @Nullable Connection sender;

  /**
   * The connection whose receive has claimed it; its end fails the fetch if the sender is unknown.
   */
  @Nullable Connection claimant;

  /** Of a claimed reply, the request that its fetch is to follow. */
  @Nullable SentRequest request;

  /** UCX's handle to the bytes, or 0 if it holds none. */
  long handle;

  /** The tag without the sender, or the id of an active message. */
  long label;

  long size;
  long replyEndpoint;
  long order;
  long since;

  /** Whether the host has it, rather than it waiting for a receive or a handler. */
  boolean claimed;

  /** The whole header, prefix included, in words so that the user's part is aligned. */
  long[] words = new long[0];

  int headerSize;
  int prefixSize;

  private MemorySegment wordBytes = MemorySegment.NULL;

  public long tag() {
    return label;
  }

  public int id() {
    return (int) label;
  }

  public long size() {
    return size;
  }

  public @Nullable Connection sender() {
    return sender;
  }

  public boolean isRendezvous() {
    return form == Form.RENDEZVOUS;
  }

  /** Whether the sender waits for a reply. */
  public boolean isRequest() {
    return kind == Kind.REQUEST;
  }

  /** Whether the sender waits to hear that its message was handled. */
  public boolean wantsConfirmation() {
    return kind == Kind.CONFIRMED;
  }

  /** What names the message in an answer, or 0 if its sender waits for none. */
  public long correlation() {
    return prefixSize == WireFormat.LONGEST_PREFIX ? words[1] : 0;
  }

  /** The size of the user's header. */
  public int headerSize() {
    return headerSize - prefixSize;
  }

  /** Copies the user's header. */
  public void copyHeader(MemorySegment target, long offset) {
    MemorySegment.copy(wordBytes, prefixSize, target, offset, headerSize());
  }

  /** A read-only copy of the user's header, aligned for longs. */
  public MemorySegment header() {
    long[] copy = Arrays.copyOfRange(words, prefixSize / Long.BYTES, wordCount(headerSize));
    return MemorySegment.ofArray(copy).asSlice(0, headerSize()).asReadOnly();
  }

  void readHeader(MemorySegment source, long offset, int size) {
    makeRoom(size);
    MemorySegment.copy(source, offset, wordBytes, 0, size);
    headerSize = size;
  }

  /** Copies a batched message's bytes, as its batch does not last. */
  void keepBytes(long address) {
    makeRoom((int) size);
    NativeMemory.read(address, wordBytes, size);
  }

  void restoreBytes(long address) {
    NativeMemory.write(wordBytes, 0, address, size);
  }

  private void makeRoom(int size) {
    if (words.length < Math.max(USUAL_WORDS, wordCount(size))) {
      words = new long[Math.max(USUAL_WORDS, wordCount(size))];
      wordBytes = MemorySegment.ofArray(words);
    }
  }

  String describe(Engine engine) {
    String what = form.hasTag() ? engine.describeTag(label) : "as active message " + label;
    return size + " bytes " + what + " from " + (sender == null ? "a peer" : sender);
  }

  private static int wordCount(int bytes) {
    return (bytes + Long.BYTES - 1) / Long.BYTES;
  }
}
