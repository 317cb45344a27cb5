package dev.ucxjava.internal.lane;

import dev.ucxjava.UcxException;
import java.net.InetSocketAddress;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** All lanes of one engine, and what moves them. For the thread that has the engine. */
public interface Network {
  Arrivals arrivals();

  /** The most bytes that the header of an active message may have. */
  long maxHeaderSize();

  /** The source of the memory of regions that its lanes can reach. For any thread. */
  Mapping.Source mappings();

  /**
   * Starts to connect to a listener. Success and failure both show later.
   *
   * @throws IllegalArgumentException for an address that this network cannot serve
   */
  Lane connect(InetSocketAddress address, @Nullable InetSocketAddress from);

  /** Listens. {@code onClient} is called from inside {@link #progress}, and may only record. */
  Port listen(InetSocketAddress address, Consumer<Port.Client> onClient);

  /** Accepts a client of any network of the context. That uses it up, even if this throws. */
  Lane accept(Port.Client client);

  /** Called after a client was rejected, whose socket is then closed. */
  default void socketClosed() {}

  /**
   * Moves bytes and reports events. Returns whether it did anything.
   *
   * @param all whether to leave nothing for later, as the next step may be far off
   */
  boolean progress(boolean all);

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
  default void timeIs(long now) {}

  /** Keeps its deadlines, and passes the tick on to each transfer that UCX has. */
  void tick();

  /** Prepares to sleep. Returns false if there is work after all. */
  boolean arm();

  /** Sleeps after {@link #arm()}. Other threads may use the network meanwhile. */
  void sleep(int millis);

  /** Ends the current or next {@link #sleep}. For any thread. */
  void wake();

  /**
   * Called once all lanes are cut and all ports closed, to start what still has to end. Returns
   * whether that needs further steps.
   */
  boolean windDown();

  /**
   * Fails every pending transfer, after which only {@link #destroy()} may use the network. Returns
   * what to run after that, when their memory may go.
   */
  Runnable abandonTransfers(UcxException failure);

  /** Frees all. It takes milliseconds, and needs no hold on the engine. */
  void destroy();
}
