package dev.ucxjava.netty.examples;

import dev.ucxjava.netty.UcxIoHandler;
import dev.ucxjava.netty.UcxServerSocketChannel;
import dev.ucxjava.netty.UcxSocketChannel;
import io.grpc.ManagedChannel;
import io.grpc.Server;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.testing.protobuf.SimpleRequest;
import io.grpc.testing.protobuf.SimpleServiceGrpc;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.concurrent.TimeUnit;

/** With no argument a server, until its input ends; with that server's port, its client. */
public final class GrpcExample {
  private GrpcExample() {}

  public static void main(String[] arguments) throws IOException, InterruptedException {
    EventLoopGroup loops = new MultiThreadIoEventLoopGroup(2, UcxIoHandler.newFactory());
    try {
      if (arguments.length == 0) {
        Server server = serve(loops, new InetSocketAddress("127.0.0.1", 0));
        System.out.println("port " + server.getPort());
        System.in.readAllBytes();
        server.shutdown().awaitTermination(10, TimeUnit.SECONDS);
      } else {
        ManagedChannel channel =
            connect(loops, new InetSocketAddress("127.0.0.1", Integer.parseInt(arguments[0])));
        var stub = SimpleServiceGrpc.newBlockingStub(channel);
        var request = SimpleRequest.newBuilder().setRequestMessage("hello over UCX").build();
        System.out.println(
            stub.withDeadlineAfter(30, TimeUnit.SECONDS).unaryRpc(request).getResponseMessage());
        channel.shutdown().awaitTermination(10, TimeUnit.SECONDS);
      }
    } finally {
      loops.shutdownGracefully(0, 10, TimeUnit.SECONDS).sync();
    }
  }

  static Server serve(EventLoopGroup loops, InetSocketAddress address) throws IOException {
    return NettyServerBuilder.forAddress(address)
        .channelType(UcxServerSocketChannel.class)
        .bossEventLoopGroup(loops)
        .workerEventLoopGroup(loops)
        .addService(new EchoService())
        .build()
        .start();
  }

  static ManagedChannel connect(EventLoopGroup loops, InetSocketAddress address) {
    return NettyChannelBuilder.forAddress(address)
        .channelType(UcxSocketChannel.class)
        .eventLoopGroup(loops)
        .usePlaintext()
        .build();
  }
}
