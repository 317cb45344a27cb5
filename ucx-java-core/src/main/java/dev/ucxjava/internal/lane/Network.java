package dev.ucxjava.internal.lane;

import dev.ucxjava.UcxException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** All lanes of one engine, and what moves them. For the thread that has the engine. */
public interface Network {
  Arrivals arrivals();

  /** The most bytes that the header of an active message may have. */
  long maxHeaderSize();

  /** Whether the caller may copy a message to lent memory itself, as no device can be meant. */
  boolean movesOnlyHostMemory();

  /**
   * Starts to connect to a listener. Success and failure both show later.
   *
   * @throws IllegalArgumentException for an address that this network cannot serve
   */
  Lane connect(InetSocketAddress address, @Nullable InetSocketAddress from);

  /** Makes a lane to the network that gave this {@link #address()}. */
  Lane connect(byte[] address);

  byte[] address();

  /** Listens. {@code onClient} is called from inside {@link #progress()}, and may only record. */
  Port listen(InetSocketAddress address, Consumer<Port.Client> onClient);

  /** Accepts a client of any network of the context. That uses it up, even if this throws. */
  Lane accept(Port.Client client);

  /** Called after a client was rejected, whose socket is then closed. */
  void socketClosed();

  /** Moves bytes and records events. Returns whether it did anything. */
  boolean progress();

  /** Completes the transfers that have ended, and returns whether there were any. */
  boolean completeTransfers();

  /** Whether something has happened since the last step that needs a further one. */
  boolean awaitsProgress();

  int transfersInFlight();

  /** How many transfers have ever been pending. The count wraps. */
  int transfersStarted();

  /** Whether a transfer is pending that somebody waits for. */
  boolean isAnyAwaited();

  /** Tells the time every few steps, in nanoseconds from any fixed start. */
  void timeIs(long now);

  /** Passes the engine's tick on to each pending transfer. */
  void tick();

  /** A line for each thing that is known to keep messages from arriving. */
  List<String> obstacles();

  /** Prepares to sleep. Returns false if there is work after all. */
  boolean arm();

  /** Sleeps after {@link #arm()}. Other threads may use the network meanwhile. */
  void sleep(int millis);

  /** Ends the current or next {@link #sleep}. For any thread. */
  void wake();

  /** Makes sure that every client is reported by the next steps. Returns whether one may be. */
  boolean hearLastClients();

  /**
   * Fails every pending transfer, after which only {@link #destroy()} may use the network. Returns
   * what to run after that, when their memory may go.
   */
  Runnable abandonTransfers(UcxException failure);

  /** Frees all. It takes milliseconds, and needs no hold on the engine. */
  void destroy();
}
