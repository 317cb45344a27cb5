package dev.ucxjava.netty.suite;

import dev.ucxjava.netty.Loops;
import dev.ucxjava.netty.UcxSocketChannel;
import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOption;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.SocketChannel;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketAddress;
import java.util.Arrays;

/**
 * Stands before a test's {@code java.net.ServerSocket}, which cannot speak UCX, and passes one
 * connection's bytes and half-closes on in both directions.
 */
final class Gateway extends SimpleChannelInboundHandler<ByteBuf> {
  private final Socket socket;

  private Gateway(Socket socket) {
    this.socket = socket;
  }

  /** Makes channels whose connect goes to a new gateway in place of the address given. */
  static Bootstrap client(Loops loops) {
    return new Bootstrap()
        .group(loops.clients)
        .channelFactory(
            () -> {
              Channel channel = new UcxSocketChannel();
              channel.pipeline().addLast(new Detour(loops));
              return channel;
            });
  }

  @Override
  public void channelActive(ChannelHandlerContext context) {
    context.channel().parent().close();
    Thread.ofVirtual().start(() -> copyFromSocket((SocketChannel) context.channel()));
  }

  @Override
  protected void channelRead0(ChannelHandlerContext context, ByteBuf bytes) throws IOException {
    socket.getOutputStream().write(ByteBufUtil.getBytes(bytes));
  }

  @Override
  public void userEventTriggered(ChannelHandlerContext context, Object event) throws IOException {
    if (event == ChannelInputShutdownEvent.INSTANCE) {
      socket.shutdownOutput();
    }
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    context.close();
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) throws IOException {
    socket.close();
  }

  private void copyFromSocket(SocketChannel channel) {
    byte[] bytes = new byte[1 << 16];
    try {
      for (int count; (count = socket.getInputStream().read(bytes)) >= 0; ) {
        channel
            .writeAndFlush(Unpooled.wrappedBuffer(Arrays.copyOf(bytes, count)))
            .awaitUninterruptibly();
      }
      channel.shutdownOutput();
    } catch (IOException e) {
      channel.close();
    }
  }

  private static final class Detour extends ChannelOutboundHandlerAdapter {
    private final Loops loops;

    Detour(Loops loops) {
      this.loops = loops;
    }

    @Override
    public void connect(
        ChannelHandlerContext context, SocketAddress to, SocketAddress from, ChannelPromise promise)
        throws IOException {
      InetSocketAddress server = (InetSocketAddress) to;
      if (!server.getAddress().isLoopbackAddress()) {
        throw new IOException("a test must not leave loopback, but dials " + to);
      }
      loops
          .server()
          .childOption(ChannelOption.ALLOW_HALF_CLOSURE, true)
          .childHandler(new Gateway(new Socket(server.getAddress(), server.getPort())))
          .bind(NetUtil.LOCALHOST, 0)
          .addListener(
              (ChannelFutureListener)
                  bound -> context.connect(bound.channel().localAddress(), from, promise));
    }
  }
}
