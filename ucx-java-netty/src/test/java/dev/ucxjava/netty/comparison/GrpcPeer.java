package dev.ucxjava.netty.comparison;

import dev.ucxjava.netty.examples.EchoService;
import dev.ucxjava.testing.Waits;
import io.grpc.ManagedChannel;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.StreamObserver;
import io.grpc.testing.protobuf.SimpleRequest;
import io.grpc.testing.protobuf.SimpleResponse;
import io.grpc.testing.protobuf.SimpleServiceGrpc;
import io.netty.channel.EventLoopGroup;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;

/** As {@link NettyPeer}, for gRPC: one port with its usual executors, one with direct ones. */
final class GrpcPeer {
  private static final SimpleRequest SMALL = request(64);
  private static final int LARGE = 256 << 10;

  private GrpcPeer() {}

  public static void main(String[] arguments) throws IOException {
    Stack stack = Stack.valueOf(arguments[0]);
    EventLoopGroup loop = stack.newLoop();
    if (arguments.length == 1) {
      int usual = server(stack, loop).build().start().getPort();
      int direct = server(stack, loop).directExecutor().build().start().getPort();
      System.out.println("ports " + usual + " " + direct);
      System.in.readAllBytes();
    } else {
      measure(
          client(stack, loop, arguments[1]).build(),
          client(stack, loop, arguments[2]).directExecutor().build());
    }
    System.exit(0);
  }

  private static void measure(ManagedChannel usual, ManagedChannel direct) {
    var blocking = SimpleServiceGrpc.newBlockingStub(usual);
    Samples calls = new Samples();
    do {
      blocking.unaryRpc(SMALL);
    } while (calls.next());
    System.out.println("gRPC unary call, 64 B, blocking stub: " + calls.latency());
    System.out.println(
        "gRPC streamed echo, 64 B, direct executors: " + stream(direct, SMALL, 1).latency());
    System.out.println(
        "gRPC streamed echo, 256 KiB, direct executors, each way: "
            + stream(direct, request(LARGE), 4).throughput(LARGE));
  }

  /** Times the echoes of a stream that keeps that many messages under way. */
  private static Samples stream(ManagedChannel channel, SimpleRequest message, int underWay) {
    Samples samples = new Samples();
    var echoes =
        new StreamObserver<SimpleResponse>() {
          final CompletableFuture<Samples> result = new CompletableFuture<>();
          volatile StreamObserver<SimpleRequest> requests;
          long count;
          boolean finished;

          @Override
          public void onNext(SimpleResponse echo) {
            // The first echo starts the others, so that one thread writes at a time.
            int next = ++count == 1 ? underWay : 1;
            if (!finished && !samples.next()) {
              finished = true;
              requests.onCompleted();
            }
            for (int i = 0; i < next && !finished; i++) {
              requests.onNext(message);
            }
          }

          @Override
          public void onError(Throwable cause) {
            result.completeExceptionally(cause);
          }

          @Override
          public void onCompleted() {
            result.complete(samples);
          }
        };
    echoes.requests = SimpleServiceGrpc.newStub(channel).bidiStreamingRpc(echoes);
    echoes.requests.onNext(message);
    return Waits.await(echoes.result);
  }

  private static NettyServerBuilder server(Stack stack, EventLoopGroup loop) {
    return NettyServerBuilder.forAddress(new InetSocketAddress("127.0.0.1", 0))
        .channelType(stack.serverChannel())
        .bossEventLoopGroup(loop)
        .workerEventLoopGroup(loop)
        .addService(new EchoService());
  }

  private static NettyChannelBuilder client(Stack stack, EventLoopGroup loop, String port) {
    return NettyChannelBuilder.forAddress(
            new InetSocketAddress("127.0.0.1", Integer.parseInt(port)))
        .channelType(stack.channel())
        .eventLoopGroup(loop)
        .usePlaintext();
  }

  private static SimpleRequest request(int size) {
    return SimpleRequest.newBuilder().setRequestMessage("x".repeat(size)).build();
  }
}
