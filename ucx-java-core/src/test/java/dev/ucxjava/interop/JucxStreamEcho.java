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
    jucx.await(peer.sendStreamNonBlocking(greeting, null));

    long all = UcpConstants.UCP_STREAM_RECV_FLAG_WAITALL;
    ByteBuffer length = ByteBuffer.allocateDirect(Integer.BYTES);
    jucx.await(peer.recvStreamNonBlocking(length, all, null));
    while (length.getInt(0) > 0) {
      ByteBuffer bytes = ByteBuffer.allocateDirect(length.getInt(0));
      jucx.await(peer.recvStreamNonBlocking(bytes, all, null));
      jucx.await(peer.sendStreamNonBlocking(getAddress(bytes), bytes.capacity(), null));
      jucx.await(peer.recvStreamNonBlocking(length, all, null));
    }
    jucx.await(peer.closeNonBlockingForce());
  }
}
