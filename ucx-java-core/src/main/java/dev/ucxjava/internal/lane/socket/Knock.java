package dev.ucxjava.internal.lane.socket;

import dev.ucxjava.UcxException;
import dev.ucxjava.internal.os.Errno;
import dev.ucxjava.internal.os.TcpSocket;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A second socket to a server that leaves a greeting unanswered, which tells a slow server of ours
 * from another service. It sends a greeting and then its end. Ours greets back once it gets to it;
 * a UCX listener, which would wait for the rest of its request for ever, hangs up.
 */
final class Knock {
  private final Greeting greeting;
  private @Nullable TcpSocket socket;
  private boolean sent;

  Knock(InetSocketAddress server, @Nullable InetSocketAddress from, Greeting greeting) {
    this.greeting = greeting;
    try {
      socket =
          TcpSocket.dial(server, from == null ? null : new InetSocketAddress(from.getAddress(), 0));
    } catch (UcxException expected) {
      // It then tells nothing, and the connectTimeout decides.
    }
  }

  /** Goes on as far as it can, and returns whether the server has hung up without a byte. */
  boolean findsAnotherService() {
    TcpSocket open = socket;
    if (open == null) {
      return false;
    }
    int result =
        sent ? open.read(ByteBuffer.allocate(Greeting.SIZE)) : open.write(greeting.bytes());
    if (!sent && result == Greeting.SIZE) {
      open.endOutput();
      sent = true;
    } else if (!Errno.isTransient(result)) {
      close();
    }
    return sent && result == 0;
  }

  void close() {
    if (socket != null) {
      socket.close();
      socket = null;
    }
  }
}
