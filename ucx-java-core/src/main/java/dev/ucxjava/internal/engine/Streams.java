package dev.ucxjava.internal.engine;

import dev.ucxjava.internal.engine.Send.Form;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.memory.Part;
import dev.ucxjava.internal.ucx.UcpStreams;
import java.lang.foreign.MemorySegment;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Each connection's byte stream: UCX's own on the plain wire, tag messages on the managed one. */
public final class Streams {
  /** Bounds what a reader with a small segment has to buffer. */
  private static final long LARGEST_PIECE = 4 << 20;

  private final Engine engine;
  private final UcpStreams arrivals;

  /** The readers of ended connections that still have bytes. */
  private final Set<StreamReader> leftovers = new HashSet<>();

  Streams(Engine engine) {
    this.engine = engine;
    this.arrivals = new UcpStreams(engine.worker);
  }

  /** The most bytes that one part of a send may have. For any thread, once it has opened. */
  public long largestPiece(Connection to) {
    return engine.managed ? Math.clamp(to.peerMaxMessageSize, 1, LARGEST_PIECE) : Long.MAX_VALUE;
  }

  /** Sends one piece, which is not empty; {@code memory} is as for the {@link Sender}. */
  public Operation send(Connection to, MemorySegment data, @Nullable MemoryOwner memory) {
    return engine.sender.body(to, form(), WireFormat.STREAM_TAG, data, 0, data.byteSize(), memory);
  }

  /** Sends at least one piece, all or none. */
  public Operation send(Connection to, List<Part> pieces) {
    return SendSeries.start(
        engine, to, form(), WireFormat.STREAM_TAG, WireFormat.STREAM_TAG, pieces);
  }

  /** Ends the stream on the managed wire, however full the send queue is. */
  public Operation sendEnd(Connection to) {
    Part nothing = Part.of(engine.payloads, MemorySegment.NULL, 0, 0);
    return engine.sender.part(to, Form.TAGGED, WireFormat.STREAM_TAG, nothing, true);
  }

  /** Starts a read, and takes over what {@code Payloads.forReceiving} returned for the segment. */
  public StreamRead receive(
      Connection from, MemorySegment into, @Nullable MemoryOwner memory, boolean all) {
    return readerOf(from).read(into, memory, all);
  }

  /**
   * Takes over what has arrived on the plain wire, and returns whether there was any. It cannot
   * stay with UCX, which drops it when the peer closes and cannot cancel a receive.
   */
  boolean drain() {
    boolean any = false;
    for (long handle = arrivals.nextReady(); handle != 0; handle = arrivals.nextReady()) {
      Connection connection = engine.connections.withHandle(handle);
      if (connection == null) {
        arrivals.drain(handle, (_, _, _) -> {});
      } else {
        StreamReader reader = readerOf(connection);
        arrivals.drain(handle, reader);
        reader.pump();
      }
      any = true;
    }
    return any;
  }

  /** Lets the reader see that its connection has ended, or has been closed since. */
  void ended(Connection connection) {
    if (connection.streamReader != null) {
      connection.streamReader.pump();
    }
  }

  void noteLeftovers(StreamReader reader, boolean any) {
    if (any) {
      leftovers.add(reader);
    } else {
      leftovers.remove(reader);
    }
  }

  void close() {
    leftovers.forEach(StreamReader::discard);
    leftovers.clear();
  }

  private Form form() {
    return engine.managed ? Form.TAGGED : Form.STREAM;
  }

  private StreamReader readerOf(Connection connection) {
    if (connection.streamReader == null) {
      connection.streamReader = new StreamReader(engine, connection);
    }
    return connection.streamReader;
  }
}
