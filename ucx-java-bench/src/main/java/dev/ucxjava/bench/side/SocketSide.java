package dev.ucxjava.bench.side;

import dev.ucxjava.cli.Addresses;
import dev.ucxjava.cli.Failure;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Java's own sockets, with direct buffers and no framing, blocking or spinning. */
final class SocketSide extends PolledSide {
  /** The kernel caps it. Unlike TCP's, a Unix socket's buffer does not grow by itself. */
  private static final int UNIX_SEND_BUFFER = 4 << 20;

  private final Place place;
  private final boolean unix;
  private final boolean spin;
  private NativeBuffers buffers = new NativeBuffers(0);
  private ByteBuffer out = buffers.out.asByteBuffer();
  private ByteBuffer in = buffers.in.asByteBuffer();
  private @Nullable ServerSocketChannel listener;
  private @Nullable SocketChannel channel;

  SocketSide(Workload workload, Place place) {
    super(workload);
    this.place = place;
    unix = workload.stack() == Workload.Stack.UNIX_SOCKET;
    spin = workload.spin();
  }

  @Override
  public String offer() {
    if (!place.server()) {
      return "";
    }
    try {
      if (unix) {
        listener = ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(null);
        return listener.getLocalAddress().toString();
      }
      listener =
          ServerSocketChannel.open().bind(new InetSocketAddress(place.address().getAddress(), 0));
      return Addresses.format((InetSocketAddress) listener.getLocalAddress());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void connect(String offer) {
    try {
      channel =
          listener != null
              ? acceptOnce(listener)
              : SocketChannel.open(
                  unix ? UnixDomainSocketAddress.of(offer) : Addresses.parse(offer));
      if (unix) {
        channel.setOption(StandardSocketOptions.SO_SNDBUF, UNIX_SEND_BUFFER);
      } else {
        channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
      }
      channel.configureBlocking(!spin);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public String transport() {
    return unix ? "unix" : "tcp";
  }

  @Override
  public void prepare(long size) {
    if (size > Integer.MAX_VALUE - 8) {
      throw Failure.failed("no ByteBuffer holds " + size + " bytes");
    }
    buffers.close();
    buffers = new NativeBuffers(size);
    out = buffers.out.asByteBuffer();
    in = buffers.in.asByteBuffer();
  }

  @Override
  MemorySegment out() {
    return buffers.out;
  }

  @Override
  MemorySegment in() {
    return buffers.in;
  }

  @Override
  void postSend() {
    try {
      for (out.clear(); out.hasRemaining(); ) {
        channel().write(out);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  void postReceive() {
    try {
      for (in.clear(); in.hasRemaining(); ) {
        if (channel().read(in) < 0) {
          throw new EOFException("the peer closed the socket");
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  void awaitSends(int unfinished) {
    // A write ends within its call.
  }

  @Override
  void awaitReceives(int unfinished) {
    // So does a read.
  }

  @Override
  public void check() {
    buffers.check();
  }

  @Override
  public void close() {
    try (SocketChannel _ = channel;
        ServerSocketChannel _ = listener) {
      buffers.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static SocketChannel acceptOnce(ServerSocketChannel listener) throws IOException {
    SocketChannel accepted = listener.accept();
    if (listener.getLocalAddress() instanceof UnixDomainSocketAddress file) {
      Files.delete(file.getPath());
    }
    return accepted;
  }

  private SocketChannel channel() {
    return Objects.requireNonNull(channel);
  }
}
