package dev.ucxjava.rdma;

import static dev.ucxjava.testing.Waits.await;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.Context;
import dev.ucxjava.netty.UcxIoHandler;
import dev.ucxjava.netty.UcxServerSocketChannel;
import dev.ucxjava.netty.UcxSocketChannel;
import dev.ucxjava.testing.Bytes;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.SimpleChannelInboundHandler;
import java.io.ByteArrayOutputStream;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class NettyTest {
  private static final int SIZE = 3 << 20;

  @Test
  void aChannelEchoesSmallAndLargeWrites() throws InterruptedException {
    try (Context context = Rig.context().build()) {
      var loops = new MultiThreadIoEventLoopGroup(2, UcxIoHandler.newFactory(context));
      try {
        var server =
            new ServerBootstrap()
                .group(loops)
                .channel(UcxServerSocketChannel.class)
                .childHandler(new Echo());
        var address = server.bind(Rig.ANY_PORT).sync().channel().localAddress();
        var collector = new Collector();
        var bootstrap = new Bootstrap().group(loops).channel(UcxSocketChannel.class);
        Channel client = bootstrap.handler(collector).connect(address).sync().channel();

        long packets = Rig.packetsSent();
        ByteBuf data = Unpooled.wrappedBuffer(Bytes.pattern(SIZE, 1).toArray(JAVA_BYTE));
        for (int size = 1; data.isReadable(); size *= 3) {
          int length = Math.min(size, data.readableBytes());
          client.writeAndFlush(client.alloc().directBuffer(length).writeBytes(data, length));
        }
        Bytes.check(await(collector.all), SIZE, 1);
        assertThat(((UcxSocketChannel) client).transports()).startsWith(Rig.RC_VERBS);
        Rig.assertCarried(2L * SIZE, packets);
        client.close().sync();
      } finally {
        loops.shutdownGracefully(0, 30, TimeUnit.SECONDS).sync();
      }
    }
  }

  private static final class Echo extends ChannelInboundHandlerAdapter {
    @Override
    public void channelRead(ChannelHandlerContext channel, Object bytes) {
      channel.writeAndFlush(bytes);
    }
  }

  private static final class Collector extends SimpleChannelInboundHandler<ByteBuf> {
    final CompletableFuture<MemorySegment> all = new CompletableFuture<>();
    private final ByteArrayOutputStream soFar = new ByteArrayOutputStream();

    @Override
    protected void channelRead0(ChannelHandlerContext channel, ByteBuf bytes) {
      soFar.writeBytes(ByteBufUtil.getBytes(bytes));
      if (soFar.size() >= SIZE) {
        all.complete(MemorySegment.ofArray(soFar.toByteArray()));
      }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext channel, Throwable failure) {
      all.completeExceptionally(failure);
    }
  }
}
