package dev.ucxjava.internal.transfer;

import dev.ucxjava.internal.collections.Chain;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.lane.Arrivals.Form;
import dev.ucxjava.internal.memory.Block;
import dev.ucxjava.internal.os.NativeMemory;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A message that has arrived, and whose bytes the network holds or has yet to fetch. */
public final class InboundMessage {
  private static final int USUAL_WORDS = 8;
  private static final long[] NO_WORDS = {};

  /** Its place among all held messages. */
  final Chain.Node<InboundMessage> heldNode = new Chain.Node<>(this);

  final Chain.Node<InboundMessage> bySenderNode = new Chain.Node<>(this);
  final Chain.Node<InboundMessage> byTagNode = new Chain.Node<>(this);

  Form form = Form.TAGGED;
  WireFormat.Kind kind = WireFormat.Kind.MESSAGE;
  @Nullable Connection sender;

  /** The connection whose receive has claimed it. Its end fails the fetch. */
  @Nullable Connection claimant;

  /** Of a claimed reply, the request that its fetch is to follow. */
  @Nullable SentRequest request;

  /** The network's handle to the bytes, or 0 if it holds none. */
  long handle;

  /** In place of a handle, the bytes of a message that has been put back. */
  @Nullable Block block;

  /** Of a request, the receive that waits for room for its body. */
  Fetcher.@Nullable Wait wait;

  /** What it holds of its sender's credit, and of which. */
  long cost;

  boolean inWindow;

  /** While it is deferred, its number among its sender's messages, and otherwise 0. */
  long deferredAs;

  /** The tag, or the id of an active message. */
  long label;

  long size;

  long order;
  long since;

  /** Whether a driver has it, rather than it waiting for a receive or a handler. */
  boolean claimed;

  /** The size of the whole header, prefix included. */
  int wholeHeaderSize;

  int prefixSize;

  /** The whole header, in words so that the user's part is aligned. */
  private long[] words = NO_WORDS;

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

  /** The time of the tick before it arrived. */
  public long since() {
    return since;
  }

  /** Says that its header starts with the prefix of that kind, which names that id. */
  public void identify(WireFormat.Kind kind, int id) {
    this.kind = kind;
    this.prefixSize = kind.prefixSize();
    this.label = id;
  }

  /** A word of the whole header. One beyond its end has any value. */
  public long word(int index) {
    return words[index];
  }

  /** The size of the header after its prefix. */
  public int headerSize() {
    return wholeHeaderSize - prefixSize;
  }

  /** Copies the header after its prefix. */
  public void copyHeader(MemorySegment target, long offset) {
    MemorySegment.copy(wordBytes, prefixSize, target, offset, headerSize());
  }

  /** A read-only copy of the header after its prefix, aligned for longs. */
  public MemorySegment header() {
    long[] copy = Arrays.copyOfRange(words, prefixSize / Long.BYTES, wordCount(wholeHeaderSize));
    return MemorySegment.ofArray(copy).asSlice(0, headerSize()).asReadOnly();
  }

  public String describe(Dialect dialect) {
    String what = form.hasTag() ? dialect.describeTag(label) : "as active message " + label;
    return size + " bytes " + what + " from " + (sender == null ? "a peer" : sender);
  }

  /** Why it is still here, for reports. */
  public String describeWait() {
    return claimed ? "claimed but not fetched" : form.hasTag() ? "unmatched" : "without a handler";
  }

  /** What names the message in an answer, or 0 if its sender waits for none. */
  long correlation() {
    return prefixSize == WireFormat.LONGEST_PREFIX ? words[1] : 0;
  }

  boolean isReply() {
    return sender != null && form.hasTag() && WireFormat.isReply(label);
  }

  void readHeader(long address, int length) {
    makeRoom(length);
    NativeMemory.read(address, wordBytes, length);
    wholeHeaderSize = length;
  }

  private void makeRoom(int bytes) {
    if (words.length < Math.max(USUAL_WORDS, wordCount(bytes))) {
      words = new long[Math.max(USUAL_WORDS, wordCount(bytes))];
      wordBytes = MemorySegment.ofArray(words);
    }
  }

  private static int wordCount(int bytes) {
    return (bytes + Long.BYTES - 1) / Long.BYTES;
  }
}
