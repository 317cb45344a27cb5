package dev.ucxjava.internal.connect;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.ByteOrder.LITTLE_ENDIAN;

import dev.ucxjava.UcxException;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.Connections;
import dev.ucxjava.internal.connection.Owner;
import dev.ucxjava.internal.connection.Settings;
import dev.ucxjava.internal.lane.Lane;
import dev.ucxjava.internal.lane.Network;
import dev.ucxjava.internal.log.Log;
import dev.ucxjava.internal.transfer.InboundMessage;
import dev.ucxjava.internal.transfer.Limits;
import dev.ucxjava.internal.transfer.Sender;
import dev.ucxjava.internal.transfer.Transfers;
import dev.ucxjava.internal.transfer.WireFormat;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The hello carries the dialler's own address, and the other side dials back.
 *
 * <p>UCX pairs the nth endpoint from one worker to another with the nth in the opposite direction.
 * That is the pairing we mean only if two workers have one connection at a time, and count alike.
 */
public final class ManagedAddressBook extends AddressBook {
  private static final int HELLO_SIZE = Hello.WORDS * Long.BYTES;
  private static final int FIELDS = HELLO_SIZE + 2 * Long.BYTES;

  /** The most dials of one peer's that can be made up for, if they never arrived. */
  private static final int MOST_MISSED = 1024;

  private final ManagedHandshake handshake;
  private final Sender sender;
  private final Limits limits;
  private final Map<Long, Connection> byWorker = new HashMap<>();
  private final Map<Long, Long> lanesMade = new HashMap<>();
  private @Nullable Function<Connection, ? extends Owner> welcome;

  public ManagedAddressBook(
      Network network,
      Connections connections,
      Settings settings,
      ManagedHandshake handshake,
      Transfers transfers) {
    super(network, connections, settings);
    this.handshake = handshake;
    this.sender = transfers.sender();
    this.limits = transfers.limits();
  }

  @Override
  public PeerAddress publish(Function<Connection, ? extends Owner> owners) {
    var _ = packedAddress();
    welcome = owners;
    return own();
  }

  @Override
  public void stopAccepting() {
    welcome = null;
  }

  @Override
  public @Nullable Connection connectionTo(PeerAddress peer) {
    return byWorker.get(peer.worker());
  }

  /** Reads a dial, and returns the connection whose hello it is, if any. */
  public @Nullable Connection dialArrived(InboundMessage message) {
    try {
      if (message.headerSize() < FIELDS || message.word(1) != WireFormat.VERSION) {
        throw new IllegalArgumentException("it has another protocol version");
      }
      ByteBuffer details =
          ByteBuffer.wrap(message.header().toArray(JAVA_BYTE)).order(LITTLE_ENDIAN);
      long senderId = details.getLong();
      long answered = details.position(HELLO_SIZE).getLong();
      long madeBefore = details.getLong();
      PeerAddress peer = PeerAddress.unpack(Packing.rest(details));
      Connection known = connectionTo(peer);
      if (known != null && known.isConnecting() && (answered == 0 || answered == known.id())) {
        // Either the answer to our dial, or both sides have dialled at once.
        return known;
      }
      return answered == 0 && welcome != null ? answer(peer, senderId, madeBefore, welcome) : null;
    } catch (IllegalArgumentException | UcxException e) {
      Log.info("Could not accept a worker that dialled this one's address: " + e.getMessage());
      return null;
    }
  }

  @Override
  Connection dial(PeerAddress peer, Function<Connection, ? extends Owner> owners) {
    return dial(peer, 0, owners);
  }

  @Override
  Lane laneTo(PeerAddress peer) {
    lanesMade.merge(peer.worker(), 1L, Long::sum);
    return super.laneTo(peer);
  }

  private Connection answer(
      PeerAddress peer,
      long senderId,
      long madeBefore,
      Function<Connection, ? extends Owner> owners) {
    Connection old = connectionTo(peer);
    if (old != null) {
      // The peer is done with it, which UCX does not report over shared memory.
      old.endAsReplaced();
    }
    long missed = Math.min(madeBefore - lanesMade.getOrDefault(peer.worker(), 0L), MOST_MISSED);
    for (int i = 0; i < missed; i++) {
      laneTo(peer).cut(false);
    }
    return dial(peer, senderId, owners);
  }

  /** Makes the connection, and sends a dial or the answer to one. */
  private Connection dial(
      PeerAddress peer, long answered, Function<Connection, ? extends Owner> owners) {
    byte[] address = packedAddress();
    long madeBefore = lanesMade.getOrDefault(peer.worker(), 0L);
    Connection connection = add(peer, owners);
    byWorker.put(peer.worker(), connection);
    connection.subscribe(() -> byWorker.remove(peer.worker(), connection));
    ByteBuffer details =
        ByteBuffer.allocate(FIELDS + address.length)
            .order(LITTLE_ENDIAN)
            .put(handshake.helloTo(connection).toArray(JAVA_BYTE))
            .putLong(answered)
            .putLong(madeBefore)
            .put(address);
    sender.control(
        connection,
        WireFormat.Kind.DIAL,
        WireFormat.VERSION,
        MemorySegment.ofArray(details.array()));
    return connection;
  }

  private byte[] packedAddress() {
    byte[] packed = own().pack();
    if (FIELDS + packed.length > limits.maxHeaderSize()) {
      throw new UcxException(
          "this worker's address does not fit a hello; name fewer devices in NET_DEVICES",
          UcxStatus.EXCEEDS_LIMIT);
    }
    return packed;
  }
}
