package dev.ucxjava.interop;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.openucx.jucx.UcxUtils.getAddress;

import java.nio.ByteBuffer;
import org.openucx.jucx.ucp.UcpConstants;
import org.openucx.jucx.ucp.UcpEndpoint;
import org.openucx.jucx.ucp.UcpParams;

/** The peer that {@link StreamInteropTest} describes, written with JUCX. */
final class JucxStreamEcho {
  private JucxStreamEcho() {}

  public static void main(String[] arguments) {
    // Over shared memory UCX cannot wire a context that has streams alone up to one that has tags.
    Jucx jucx = new Jucx(new UcpParams().requestStreamFeature().requestTagFeature());
    UcpEndpoint peer = jucx.open(arguments[0]);
    ByteBuffer greeting = ByteBuffer.allocateDirect(5).put("hello".getBytes(US_ASCII)).flip();
    jucx.await(peer.sendStreamNonBlocking(getAddress(greeting), greeting.limit(), null, Jucx.HOST));

    ByteBuffer length = ByteBuffer.allocateDirect(Integer.BYTES);
    fill(jucx, peer, length);
    while (length.getInt(0) > 0) {
      ByteBuffer bytes = ByteBuffer.allocateDirect(length.getInt(0));
      fill(jucx, peer, bytes);
      jucx.await(peer.sendStreamNonBlocking(getAddress(bytes), bytes.capacity(), null, Jucx.HOST));
      fill(jucx, peer, length);
    }
    jucx.await(peer.closeNonBlockingForce());
  }

  private static void fill(Jucx jucx, UcpEndpoint peer, ByteBuffer into) {
    long all = UcpConstants.UCP_STREAM_RECV_FLAG_WAITALL;
    jucx.await(peer.recvStreamNonBlocking(getAddress(into), into.capacity(), all, null, Jucx.HOST));
  }
}
