package dev.ucxjava.protocol;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.nio.ByteBuffer;

/** A blocking socket whose every read has a limit, and the protocol's ways to lay bytes out. */
final class RawSocket implements AutoCloseable {
  static final byte[] NOTHING = {};
  private static final int PATIENCE_MILLIS = 30_000;

  private final Socket socket;

  private interface Call<T> {
    T run() throws IOException;
  }

  private RawSocket(Socket socket) throws IOException {
    this.socket = socket;
    socket.setTcpNoDelay(true);
    socket.setSoTimeout(PATIENCE_MILLIS);
  }

  static RawSocket dial(InetSocketAddress address) {
    return unchecked(() -> new RawSocket(new Socket(address.getAddress(), address.getPort())));
  }

  /** A listening socket on loopback. */
  static final class Door implements AutoCloseable {
    private final ServerSocket listening = unchecked(ServerSocket::new);

    Door() {
      unchecked(
          () -> {
            listening.bind(new InetSocketAddress("127.0.0.1", 0));
            listening.setSoTimeout(PATIENCE_MILLIS);
            return null;
          });
    }

    InetSocketAddress address() {
      return (InetSocketAddress) listening.getLocalSocketAddress();
    }

    RawSocket accept() {
      return unchecked(() -> new RawSocket(listening.accept()));
    }

    @Override
    public void close() {
      closeUnchecked(listening);
    }
  }

  void write(byte[]... parts) {
    unchecked(
        () -> {
          socket.getOutputStream().write(join(parts));
          return null;
        });
  }

  /** Returns false if the other side has hung up. */
  boolean tryWrite(byte[]... parts) {
    try {
      write(parts);
      return true;
    } catch (UncheckedIOException e) {
      return false;
    }
  }

  byte[] read(int count) {
    byte[] bytes = unchecked(() -> socket.getInputStream().readNBytes(count));
    if (bytes.length < count) {
      throw new UncheckedIOException(new EOFException(bytes.length + " of " + count + " bytes"));
    }
    return bytes;
  }

  /** All that comes until the other side hangs up, which it must do by itself. */
  byte[] readToEnd() {
    var rest = new ByteArrayOutputStream();
    try {
      socket.getInputStream().transferTo(rest);
    } catch (SocketException reset) {
      // So ends a socket that is closed with unread bytes.
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return rest.toByteArray();
  }

  /** Ends this direction, and waits for the other side to hang up. */
  void finish() {
    try {
      socket.shutdownOutput();
    } catch (IOException expected) {
      // It has hung up already.
    }
    readToEnd();
  }

  @Override
  public void close() {
    closeUnchecked(socket);
  }

  static ByteBuffer fields(byte[] bytes) {
    return ByteBuffer.wrap(bytes).order(LITTLE_ENDIAN);
  }

  static byte[] words(long... words) {
    byte[] bytes = new byte[words.length * Long.BYTES];
    fields(bytes).asLongBuffer().put(words);
    return bytes;
  }

  static byte[] join(byte[]... parts) {
    var all = new ByteArrayOutputStream();
    for (byte[] part : parts) {
      all.writeBytes(part);
    }
    return all.toByteArray();
  }

  private static void closeUnchecked(Closeable closeable) {
    unchecked(
        () -> {
          closeable.close();
          return null;
        });
  }

  private static <T> T unchecked(Call<T> call) {
    try {
      return call.run();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
