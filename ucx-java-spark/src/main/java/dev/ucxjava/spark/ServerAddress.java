package dev.ucxjava.spark;

import java.net.InetSocketAddress;
import java.util.UUID;

/**
 * Where an executor serves its blocks.
 *
 * @param key what each request must bear. It is drawn at start-up and told only to the driver, so
 *     an executor of another application that finds its peer's port reused gets nothing.
 */
record ServerAddress(InetSocketAddress socket, UUID key) {
  /** Leaves the key out of logs. */
  @Override
  public String toString() {
    return socket.toString();
  }
}
