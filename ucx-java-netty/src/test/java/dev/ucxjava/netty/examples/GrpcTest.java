package dev.ucxjava.netty.examples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ucxjava.netty.LeakCheck;
import dev.ucxjava.netty.Loops;
import dev.ucxjava.netty.UcxIoHandler;
import dev.ucxjava.testing.ChildProcess;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.StatusException;
import io.grpc.stub.BlockingClientCall;
import io.grpc.testing.protobuf.SimpleRequest;
import io.grpc.testing.protobuf.SimpleResponse;
import io.grpc.testing.protobuf.SimpleServiceGrpc;
import io.grpc.testing.protobuf.SimpleServiceGrpc.SimpleServiceBlockingV2Stub;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import java.net.InetSocketAddress;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.extension.ExtendWith;

/** Calls to the example's server, in a process of its own. */
@ExtendWith(LeakCheck.class)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class GrpcTest {
  private static ChildProcess server;
  private static String port;
  private static EventLoopGroup loops;
  private static ManagedChannel channel;
  private static SimpleServiceBlockingV2Stub stub;

  @BeforeAll
  static void start() throws StatusException {
    server = ChildProcess.java(GrpcExample.class).start();
    port = server.awaitLine("port ").substring(5);
    loops = new MultiThreadIoEventLoopGroup(1, UcxIoHandler.newFactory());
    channel =
        GrpcExample.connect(loops, new InetSocketAddress("127.0.0.1", Integer.parseInt(port)));
    stub = SimpleServiceGrpc.newBlockingV2Stub(channel);
    stub.unaryRpc(request("connects"));
  }

  @AfterAll
  static void stop() {
    server.close();
    channel.shutdownNow();
    Loops.shutDown(loops);
  }

  @Test
  void theExampleRuns() {
    assertThat(ChildProcess.java(GrpcExample.class, port).run()).contains("hello over UCX");
  }

  @Test
  void unaryCallsOfAnySize() throws StatusException {
    for (int size : new int[] {0, 1, 1000, 70_000, 3 << 20}) {
      String text = text(size);
      assertThat(stub.unaryRpc(request(text)).getResponseMessage()).isEqualTo(text);
    }
  }

  @Test
  void aStreamGoesBothWaysAtOnce() throws Exception {
    var call = stub.bidiStreamingRpc();
    int ahead = 8;
    for (int i = 0; i < 100 + ahead; i++) {
      if (i < 100) {
        call.write(request(text(1000 * i)));
      }
      if (i >= ahead) {
        assertThat(call.read().getResponseMessage()).isEqualTo(text(1000 * (i - ahead)));
      }
    }
    call.halfClose();
    assertThat(call.read()).isNull();
  }

  @Test
  void aDeadlineEndsACallOnBothSides() throws Exception {
    var call = stub.withDeadlineAfter(1, TimeUnit.SECONDS).bidiStreamingRpc();
    expectEnd(call, Status.Code.DEADLINE_EXCEEDED);
    server.awaitLine("stream ended early");
  }

  @Test
  void aCancellationReachesTheServer() throws Exception {
    var call = openStream();
    call.cancel("enough", null);
    expectEnd(call, Status.Code.CANCELLED);
    assertThat(server.awaitLine("stream ended early")).contains("CANCELLED");
  }

  @Test
  @Order(Integer.MAX_VALUE)
  void theServersDeathMakesItUnavailable() throws Exception {
    var call = openStream();
    server.signal(ChildProcess.Signal.KILL);
    expectEnd(call, Status.Code.UNAVAILABLE);
  }

  private static BlockingClientCall<SimpleRequest, SimpleResponse> openStream() throws Exception {
    var call = stub.bidiStreamingRpc();
    call.write(request("open"));
    assertThat(call.read().getResponseMessage()).isEqualTo("open");
    return call;
  }

  private static void expectEnd(BlockingClientCall<?, ?> call, Status.Code code) {
    assertThatThrownBy(call::read)
        .isInstanceOfSatisfying(
            StatusException.class, e -> assertThat(e.getStatus().getCode()).isEqualTo(code));
  }

  private static String text(int size) {
    StringBuilder text = new StringBuilder();
    while (text.length() < size) {
      text.append(text.length()).append(' ');
    }
    return text.substring(0, size);
  }

  private static SimpleRequest request(String text) {
    return SimpleRequest.newBuilder().setRequestMessage(text).build();
  }
}
