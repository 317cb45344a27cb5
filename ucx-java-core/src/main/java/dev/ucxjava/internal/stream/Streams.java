package dev.ucxjava.internal.stream;

import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.Operation;
import dev.ucxjava.internal.lane.Arrivals;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.memory.Part;
import dev.ucxjava.internal.memory.Payloads;
import dev.ucxjava.internal.transfer.SendForm;
import dev.ucxjava.internal.transfer.Sender;
import dev.ucxjava.internal.transfer.Transfers;
import dev.ucxjava.internal.transfer.WireFormat;
import java.lang.foreign.MemorySegment;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Each connection's byte stream. The two wires carry it in different ways. */
public abstract class Streams {
  final Transfers transfers;
  final Arrivals arrivals;

  private final SendForm form;

  /** The readers of ended connections that still have bytes. */
  private final Set<StreamReader> leftovers = new HashSet<>();

  private final Function<Connection, StreamReader> readers = this::newReader;

  Streams(Transfers transfers, Arrivals arrivals, SendForm form) {
    this.transfers = transfers;
    this.arrivals = arrivals;
    this.form = form;
  }

  /** The most bytes that one part of a send may have. For any thread, once it has opened. */
  public abstract long largestPiece(Connection to);

  /** Sends one piece, which is not empty; {@code memory} is as for the {@link Sender}. */
  public final Operation send(Connection to, MemorySegment data, @Nullable MemoryOwner memory) {
    return transfers
        .sender()
        .body(to, form, WireFormat.STREAM_TAG, data, 0, data.byteSize(), memory);
  }

  /** Sends at least one piece, all or none. */
  public final Operation send(Connection to, List<Part> pieces) {
    return transfers
        .sender()
        .series(to, form, WireFormat.STREAM_TAG, WireFormat.STREAM_TAG, pieces);
  }

  /** Ends the stream, however full the send queue is. Only a wire with control messages can. */
  public final Operation sendEnd(Connection to) {
    Part nothing = new Part(MemorySegment.NULL, 0, 0, transfers.payloads().pool().take(0));
    return transfers.sender().part(to, form, WireFormat.STREAM_TAG, nothing, true);
  }

  /** Starts a read, and takes over what {@link Payloads#forReceiving} returned for the segment. */
  public final StreamRead receive(
      Connection from, MemorySegment into, @Nullable MemoryOwner memory, boolean all) {
    return readerOf(from).read(into, memory, all);
  }

  /** Drops the unread bytes of peers that failed a while ago. */
  public final void tick() {
    if (!leftovers.isEmpty()) {
      leftovers.removeIf(StreamReader::discardIfOverdue);
    }
  }

  /** Drops the unread bytes, once the engine is closed. */
  public final void close() {
    leftovers.forEach(StreamReader::discard);
    leftovers.clear();
  }

  abstract StreamReader newReader(Connection connection);

  final StreamReader readerOf(Connection connection) {
    return connection.subscriber(StreamReader.class, readers);
  }

  final void noteLeftovers(StreamReader reader, boolean any) {
    if (any) {
      leftovers.add(reader);
    } else {
      leftovers.remove(reader);
    }
  }
}
