package dev.ucxjava.netty;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.ucxjava.testing.Pair;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.BindException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** A name server on loopback, for which every name is 127.0.0.1. */
public final class MockDns implements AutoCloseable {
  public static final String NAME = "service.test";

  /** Over UDP its answer is cut short, so it resolves only over TCP. */
  public static final String TCP_NAME = "truncated.test";

  private static final int HEADER = 12;
  private static final byte[] LOOPBACK_RECORD = {
    (byte) 0xc0, HEADER, 0, 1, 0, 1, 0, 0, 0, 60, 0, 4, 127, 0, 0, 1
  };

  private final DatagramSocket udp;
  private final ServerSocket tcp;

  private MockDns(DatagramSocket udp, ServerSocket tcp) {
    this.udp = udp;
    this.tcp = tcp;
    Thread.ofPlatform().daemon().start(this::serveUdp);
    Thread.ofPlatform().daemon().start(this::serveTcp);
  }

  public static MockDns start() throws IOException {
    for (int attempt = 1; ; attempt++) {
      ServerSocket tcp = new ServerSocket(0, 8, Pair.ANY_PORT.getAddress());
      try {
        return new MockDns(new DatagramSocket(tcp.getLocalSocketAddress()), tcp);
      } catch (BindException e) {
        tcp.close();
        if (attempt == 10) {
          throw e;
        }
      }
    }
  }

  public InetSocketAddress address() {
    return (InetSocketAddress) tcp.getLocalSocketAddress();
  }

  @Override
  public void close() throws IOException {
    udp.close();
    tcp.close();
  }

  private void serveUdp() {
    while (!udp.isClosed()) {
      try {
        DatagramPacket packet = new DatagramPacket(new byte[512], 512);
        udp.receive(packet);
        packet.setData(answer(packet.getData(), true));
        udp.send(packet);
      } catch (IOException _) {
        // Closed.
      }
    }
  }

  private void serveTcp() {
    while (!tcp.isClosed()) {
      try (Socket client = tcp.accept()) {
        client.setSoTimeout(10_000);
        DataInputStream in = new DataInputStream(client.getInputStream());
        byte[] answer = answer(in.readNBytes(in.readUnsignedShort()), false);
        DataOutputStream out = new DataOutputStream(client.getOutputStream());
        out.writeShort(answer.length);
        out.write(answer);
      } catch (IOException _) {
        // Closed, or the client has left.
      }
    }
  }

  private static byte[] answer(byte[] query, boolean overUdp) {
    String firstLabel = new String(query, HEADER + 1, query[HEADER], US_ASCII);
    boolean truncated = overUdp && TCP_NAME.startsWith(firstLabel + ".");
    int end = HEADER;
    while (query[end] != 0) {
      end += query[end] + 1;
    }
    // The name's last byte, the type and the class.
    end += 5;
    boolean answered = query[end - 3] == 1 && !truncated;
    ByteBuffer answer = ByteBuffer.allocate(end + LOOPBACK_RECORD.length).put(query, 0, 2);
    answer.putShort((short) (truncated ? 0x8380 : 0x8180));
    answer.putShort((short) 1).putShort((short) (answered ? 1 : 0)).putInt(0);
    answer.put(query, HEADER, end - HEADER).put(LOOPBACK_RECORD);
    return answered ? answer.array() : Arrays.copyOf(answer.array(), end);
  }
}
