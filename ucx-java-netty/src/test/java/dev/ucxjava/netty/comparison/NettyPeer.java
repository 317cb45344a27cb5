package dev.ucxjava.netty.comparison;

import dev.ucxjava.netty.UcxSocketChannel;
import dev.ucxjava.testing.Waits;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.FixedRecvByteBufAllocator;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.SocketChannel;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** One side of the plain Netty measurements: {@code STACK} serves, {@code STACK PORT PORT} asks. */
final class NettyPeer {
  private static final int PING = 64;

  private final Stack stack;
  private final EventLoopGroup loop;

  private NettyPeer(Stack stack) {
    this.stack = stack;
    this.loop = stack.newLoop();
  }

  public static void main(String[] arguments) throws IOException {
    NettyPeer peer = new NettyPeer(Stack.valueOf(arguments[0]));
    if (arguments.length == 1) {
      ServerBootstrap bulk =
          new ServerBootstrap()
              .childOption(ChannelOption.ALLOW_HALF_CLOSURE, true)
              // Netty's default would hold epoll to reads of 64 KiB.
              .childOption(
                  ChannelOption.RECVBUF_ALLOCATOR, new FixedRecvByteBufAllocator(256 << 10));
      System.out.println(
          "ports "
              + peer.serve(new ServerBootstrap(), Echo::new)
              + " "
              + peer.serve(bulk, Sink::new));
      System.in.readAllBytes();
    } else {
      peer.measure(Integer.parseInt(arguments[1]), Integer.parseInt(arguments[2]));
    }
    peer.loop.shutdownGracefully(0, 5, TimeUnit.SECONDS);
  }

  private int serve(ServerBootstrap bootstrap, Supplier<ChannelHandler> handlers) {
    bootstrap
        .group(loop)
        .channel(stack.serverChannel())
        .childHandler(
            new ChannelInitializer<>() {
              @Override
              protected void initChannel(Channel channel) {
                channel.pipeline().addLast(handlers.get());
              }
            });
    Channel server = bootstrap.bind("127.0.0.1", 0).syncUninterruptibly().channel();
    return ((InetSocketAddress) server.localAddress()).getPort();
  }

  private void measure(int echoPort, int sinkPort) {
    Pinger pinger = new Pinger();
    if (connect(echoPort, pinger) instanceof UcxSocketChannel ucx) {
      System.out.println("transports: " + ucx.transports());
    }
    System.out.println("64 B round trip: " + Waits.await(pinger.result).latency());
    for (int size : new int[] {64 << 10, 1 << 20}) {
      Source source = new Source(size);
      connect(sinkPort, source);
      System.out.printf(
          "bulk in writes of %d KiB: %s%n",
          size >> 10, Waits.await(source.result).throughput(size));
    }
  }

  private Channel connect(int port, ChannelHandler handler) {
    return new Bootstrap()
        .group(loop)
        .channel(stack.channel())
        .option(ChannelOption.WRITE_BUFFER_WATER_MARK, new WriteBufferWaterMark(1 << 20, 2 << 20))
        .handler(handler)
        .connect("127.0.0.1", port)
        .syncUninterruptibly()
        .channel();
  }

  private static final class Echo extends ChannelInboundHandlerAdapter {
    @Override
    public void channelRead(ChannelHandlerContext context, Object bytes) {
      context.writeAndFlush(bytes, context.voidPromise());
    }
  }

  private static final class Pinger extends SimpleChannelInboundHandler<ByteBuf> {
    final CompletableFuture<Samples> result = new CompletableFuture<>();
    private final Samples samples = new Samples();
    private int missing;

    @Override
    public void channelActive(ChannelHandlerContext context) {
      ping(context);
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, ByteBuf bytes) {
      missing -= bytes.readableBytes();
      if (missing == 0 && samples.next()) {
        ping(context);
      } else if (missing == 0) {
        context.close();
        result.complete(samples);
      }
    }

    private void ping(ChannelHandlerContext context) {
      missing = PING;
      context.writeAndFlush(context.alloc().ioBuffer(PING).writeZero(PING), context.voidPromise());
    }
  }

  /** Counts what comes, and answers its end with the count. */
  private static final class Sink extends SimpleChannelInboundHandler<ByteBuf> {
    private long count;

    @Override
    protected void channelRead0(ChannelHandlerContext context, ByteBuf bytes) {
      count += bytes.readableBytes();
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
      if (event == ChannelInputShutdownEvent.INSTANCE) {
        context.writeAndFlush(Unpooled.copyLong(count)).addListener(ChannelFutureListener.CLOSE);
      }
    }
  }

  /** Writes while it may, and in the end checks that the sink has got every byte. */
  private static final class Source extends SimpleChannelInboundHandler<ByteBuf> {
    final CompletableFuture<Samples> result = new CompletableFuture<>();
    private final Samples samples = new Samples();
    private final ByteBuf payload;
    private long written;
    private boolean finished;

    Source(int size) {
      payload = Unpooled.directBuffer(size).writeZero(size);
    }

    @Override
    public void channelActive(ChannelHandlerContext context) {
      channelWritabilityChanged(context);
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
      if (finished || !context.channel().isWritable()) {
        return;
      }
      while (!finished && context.channel().isWritable()) {
        finished = !samples.next();
        written += payload.readableBytes();
        context.write(payload.retainedDuplicate(), context.voidPromise());
      }
      if (finished) {
        context
            .write(Unpooled.EMPTY_BUFFER)
            .addListener(_ -> ((SocketChannel) context.channel()).shutdownOutput());
      }
      context.flush();
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, ByteBuf count) {
      payload.release();
      if (count.readLong() == written) {
        result.complete(samples);
      } else {
        result.completeExceptionally(new AssertionError("bytes were lost"));
      }
    }
  }
}
