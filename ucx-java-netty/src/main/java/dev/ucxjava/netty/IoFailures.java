package dev.ucxjava.netty;

import dev.ucxjava.ConnectFailedException;
import dev.ucxjava.UcxException;
import dev.ucxjava.UcxStatus;
import io.netty.channel.ConnectTimeoutException;
import java.io.IOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import java.nio.channels.UnresolvedAddressException;
import java.nio.channels.UnsupportedAddressTypeException;

/** The library's failures as the exceptions that code written for sockets expects. */
final class IoFailures {
  private IoFailures() {}

  static IOException ofConnection(UcxException failure) {
    IOException translated;
    if (!(failure instanceof ConnectFailedException)) {
      // Netty's handlers, SslHandler among them, know a lost peer by these words.
      translated = new SocketException("Connection reset: " + failure.getMessage());
    } else if (failure.status() == UcxStatus.TIMED_OUT) {
      translated = new ConnectTimeoutException(failure.getMessage());
    } else {
      translated = new ConnectException(failure.getMessage());
    }
    translated.initCause(failure);
    return translated;
  }

  static IOException ofBind(UcxException failure) {
    BindException translated = new BindException(failure.getMessage());
    translated.initCause(failure);
    return translated;
  }

  static IOException peerGone() {
    return new SocketException("Broken pipe: the peer has closed the connection or is gone");
  }

  static IOException foreignPeer(long tag, long size) {
    return new SocketException(
        "the peer is no channel of this transport and version: it sent "
            + size
            + " bytes with tag 0x"
            + Long.toHexString(tag));
  }

  static InetSocketAddress requireResolved(SocketAddress address) {
    if (!(address instanceof InetSocketAddress inet)) {
      throw new UnsupportedAddressTypeException();
    }
    if (inet.isUnresolved()) {
      throw new UnresolvedAddressException();
    }
    return inet;
  }
}
