package dev.ucxjava.internal.ucx;

import static dev.ucxjava.testing.Waits.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.Wire;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.ChildProcess;
import dev.ucxjava.testing.Mounts;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Route;
import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.junit.jupiter.api.Test;

/** The RDMA rig has the case in which the connection manager does listen. */
class UcpListenerTest {
  private static final int REQUEST_SIZE = 100;

  @Test
  void aClosedListenerHearsNoLateClientOnAHostWithAnUnusedRdmaManager() {
    var child = Mounts.withStandInRdmaDevice(ChildProcess.java(UcpListenerTest.class));

    assertThat(child.run()).contains("survived");
  }

  static void main() throws IOException {
    try (var pair = new Pair(Route.SHARED_MEMORY, Wire.PLAIN);
        var late = new Socket("127.0.0.1", pair.listener.localAddress().getPort())) {
      // Sockets are accepted in order, so after this one the late client's has been.
      await(pair.clientWorker.connect(pair.listener.localAddress()));
      pair.listener.close();

      late.setSoTimeout(20_000);
      assertThat(late.getInputStream().read()).as("the end of the stream").isEqualTo(-1);
      var request = ByteBuffer.allocate(16 + REQUEST_SIZE).order(ByteOrder.nativeOrder());
      late.getOutputStream().write(request.putLong(REQUEST_SIZE).array());
      pair.client.send(1, Bytes.of("still served"));
      await(pair.server.receive(1)).close();
    }
    System.out.println("survived");
  }
}
