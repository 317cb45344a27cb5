package dev.ucxjava.netty.examples;

import dev.ucxjava.netty.UcxIoHandler;
import dev.ucxjava.netty.UcxServerSocketChannel;
import dev.ucxjava.netty.UcxSocketChannel;
import io.grpc.ManagedChannel;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.arrow.flight.FlightClient;
import org.apache.arrow.flight.FlightGrpcUtils;
import org.apache.arrow.flight.FlightProducer;
import org.apache.arrow.flight.FlightServer;
import org.apache.arrow.flight.FlightStream;
import org.apache.arrow.flight.Location;
import org.apache.arrow.flight.NoOpFlightProducer;
import org.apache.arrow.flight.Ticket;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;

/** Fetches a table from an Arrow Flight server, over UCX. */
public final class FlightExample {
  private FlightExample() {}

  public static void main(String[] arguments) throws Exception {
    EventLoopGroup loops = new MultiThreadIoEventLoopGroup(2, UcxIoHandler.newFactory());
    try (BufferAllocator allocator = new RootAllocator();
        VectorSchemaRoot table = ArrowBatchExample.table(allocator, 100_001);
        FlightServer server = serve(loops, allocator, producerOf(table));
        FlightClient client = connect(loops, allocator, "127.0.0.1", server.getPort());
        FlightStream stream = client.getStream(new Ticket(new byte[0]))) {
      while (stream.next()) {
        VectorSchemaRoot batch = stream.getRoot();
        System.out.println(batch.getRowCount() + " rows, equal: " + batch.equals(table));
      }
    } finally {
      loops.shutdownGracefully(0, 10, TimeUnit.SECONDS).sync();
    }
  }

  static FlightServer serve(
      EventLoopGroup loops, BufferAllocator allocator, FlightProducer producer) throws IOException {
    Consumer<NettyServerBuilder> overUcx =
        grpc ->
            grpc.channelType(UcxServerSocketChannel.class)
                .bossEventLoopGroup(loops)
                .workerEventLoopGroup(loops);
    return FlightServer.builder(allocator, Location.forGrpcInsecure("127.0.0.1", 0), producer)
        .transportHint("grpc.builderConsumer", overUcx)
        .build()
        .start();
  }

  static FlightClient connect(
      EventLoopGroup loops, BufferAllocator allocator, String host, int port) {
    ManagedChannel channel =
        NettyChannelBuilder.forAddress(host, port)
            .channelType(UcxSocketChannel.class)
            .eventLoopGroup(loops)
            .maxInboundMessageSize(Integer.MAX_VALUE)
            .usePlaintext()
            .build();
    return FlightGrpcUtils.createFlightClient(allocator, channel);
  }

  private static FlightProducer producerOf(VectorSchemaRoot table) {
    return new NoOpFlightProducer() {
      @Override
      public void getStream(CallContext call, Ticket ticket, ServerStreamListener listener) {
        listener.start(table);
        listener.putNext();
        listener.completed();
      }
    };
  }
}
