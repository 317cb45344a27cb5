package dev.ucxjava.netty;

import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;

/**
 * A framework's outgoing channels. Reactor Netty and Vert.x give their DNS resolver the factory
 * that their clients use, yet an answer that is too long for UDP must be fetched over real TCP.
 * Only the caller tells the two apart.
 */
final class ClientChannels {
  private static final String BOOTSTRAP = "io.netty.bootstrap.";
  private static final String RESOLVER = "io.netty.resolver.dns.";

  /** Enough for the framework's factories and the bootstrap. */
  private static final int MOST_FRAMES = 16;

  private ClientChannels() {}

  static SocketChannel create() {
    return isForResolver() ? new NioSocketChannel() : new UcxSocketChannel();
  }

  /**
   * The bootstrap's own caller counts, as any client may be dialling from a resolver's callback.
   */
  private static boolean isForResolver() {
    return StackWalker.getInstance()
        .walk(
            frames ->
                frames
                    .limit(MOST_FRAMES)
                    .map(StackWalker.StackFrame::getClassName)
                    .dropWhile(name -> !name.startsWith(BOOTSTRAP))
                    .dropWhile(name -> name.startsWith(BOOTSTRAP))
                    .limit(1)
                    .anyMatch(name -> name.startsWith(RESOLVER)));
  }
}
