package dev.ucxjava.internal.engine;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.ByteOrder.LITTLE_ENDIAN;

import dev.ucxjava.ConnectFailedException;
import dev.ucxjava.UcxException;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.engine.Connection.PeerState;
import dev.ucxjava.internal.engine.WireFormat.Kind;
import dev.ucxjava.internal.log.Log;
import dev.ucxjava.internal.ucx.UcpEndpoint;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * Connections by worker address. UCX tells the other side nothing, so on the managed wire the hello
 * carries the dialler's own address, and the other side dials back.
 *
 * <p>UCX pairs the nth endpoint from one worker to another with the nth in the opposite direction.
 * That is the pairing we mean only if two workers have one connection at a time, and count alike.
 */
public final class AddressBook {
  private static final int HELLO_SIZE = Hello.WORDS * Long.BYTES;
  private static final int FIELDS = HELLO_SIZE + 2 * Long.BYTES;

  /** The most dials of one peer's that can be made up for, if they never arrived. */
  private static final int MOST_MISSED = 1024;

  private final Engine engine;
  private final Map<Long, Connection> connections = new HashMap<>();
  private final Map<Long, Long> endpointsMade = new HashMap<>();
  private @Nullable PeerAddress own;
  private @Nullable Object welcome;

  AddressBook(Engine engine) {
    this.engine = engine;
  }

  /** Gives this worker's address. From now on peers may dial it, and start with that attachment. */
  public PeerAddress publish(Object attachment) {
    welcome = attachment;
    return own();
  }

  /** The connection that there is to that worker on the managed wire, open or not. */
  public @Nullable Connection connectionTo(PeerAddress peer) {
    return connections.get(peer.worker());
  }

  /** Starts to connect to a worker to which {@link #connectionTo} has found none. */
  public Connection connect(PeerAddress peer, Object attachment) {
    if (peer.managed() != engine.managed) {
      throw new ConnectFailedException(
          "cannot connect to " + peer + ": it uses the other wire", UcxStatus.UNSUPPORTED);
    }
    Connection connection = dial(peer, 0, attachment);
    if (!engine.managed) {
      engine.connections.introduceWhenWiredUp(connection);
    }
    return connection;
  }

  /** Reads a dial, and returns the connection whose hello it is, if any. */
  @Nullable Connection dialled(Inbound message) {
    try {
      if (message.headerSize() < FIELDS || message.words[1] != WireFormat.VERSION) {
        throw new IllegalArgumentException("it has another protocol version");
      }
      ByteBuffer details =
          ByteBuffer.wrap(message.header().toArray(JAVA_BYTE)).order(LITTLE_ENDIAN);
      long senderId = details.getLong();
      long answered = details.position(HELLO_SIZE).getLong();
      long madeBefore = details.getLong();
      PeerAddress peer = PeerAddress.unpack(Packing.rest(details));
      Connection known = connectionTo(peer);
      if (known != null && known.isConnecting() && (answered == 0 || answered == known.id)) {
        // Either the answer to our dial, or both sides have dialled at once.
        return known;
      }
      return answered == 0 && welcome != null ? answer(peer, senderId, madeBefore, welcome) : null;
    } catch (IllegalArgumentException | UcxException e) {
      Log.info("Could not accept a worker that dialled this one's address: " + e.getMessage());
      return null;
    }
  }

  void stopAccepting() {
    welcome = null;
  }

  void ended(Connection connection) {
    connections.remove(connection.peerWorker, connection);
  }

  private Connection answer(PeerAddress peer, long senderId, long madeBefore, Object attachment) {
    Connection old = connectionTo(peer);
    if (old != null) {
      // The peer is done with it, which UCX does not report over shared memory.
      boolean orderly = old.acknowledged || old.peerState == PeerState.ACKNOWLEDGED;
      engine.connections.end(
          old, orderly ? null : Failures.lost(old, UcxStatus.CONNECTION_RESET.code(), true));
    }
    long missed = Math.min(madeBefore - endpointsMade.getOrDefault(peer.worker(), 0L), MOST_MISSED);
    for (int i = 0; i < missed; i++) {
      UcpEndpoint unused = endpointTo(peer);
      NativeCall.start(engine, "close", null, null, slot -> unused.close(true, slot))
          .attach(Outcome.IGNORED, 0);
    }
    return dial(peer, senderId, attachment);
  }

  /** Makes the connection and, on the managed wire, sends a dial or the answer to one. */
  private Connection dial(PeerAddress peer, long answered, Object attachment) {
    byte[] address = own().pack();
    long madeBefore = endpointsMade.getOrDefault(peer.worker(), 0L);
    Connection connection = engine.connections.adopt(() -> endpointTo(peer));
    connection.peerWorker = peer.worker();
    connection.attach(attachment);
    engine.requestStep();
    if (engine.managed) {
      connections.put(peer.worker(), connection);
      connection.saidHello = true;
      ByteBuffer details =
          ByteBuffer.allocate(FIELDS + address.length)
              .order(LITTLE_ENDIAN)
              .put(engine.protocol.helloTo(connection).toArray(JAVA_BYTE))
              .putLong(answered)
              .putLong(madeBefore)
              .put(address);
      engine.sender.control(
          connection, Kind.DIAL, WireFormat.VERSION, MemorySegment.ofArray(details.array()));
    }
    return connection;
  }

  private UcpEndpoint endpointTo(PeerAddress peer) {
    if (engine.managed) {
      endpointsMade.merge(peer.worker(), 1L, Long::sum);
    }
    try {
      return UcpEndpoint.toWorker(
          engine.worker, peer.raw(), engine.settings.peerFailureDetection());
    } catch (UcxException e) {
      throw new ConnectFailedException(
          "cannot connect to "
              + peer
              + ", which is gone or shares no transport with this one: "
              + e.getMessage(),
          e.status());
    }
  }

  private PeerAddress own() {
    if (own == null) {
      long number = ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE);
      PeerAddress address = new PeerAddress(number, engine.managed, engine.worker.address());
      if (engine.managed && FIELDS + address.pack().length > engine.limits.maxHeaderSize()) {
        throw new UcxException(
            "this worker's address does not fit a hello; name fewer devices in NET_DEVICES",
            UcxStatus.EXCEEDS_LIMIT);
      }
      own = address;
    }
    return own;
  }
}
