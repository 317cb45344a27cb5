package dev.ucxjava.interop;

import static dev.ucxjava.interop.MessageInteropTest.ANSWER_ID;
import static dev.ucxjava.interop.MessageInteropTest.GREETING;
import static dev.ucxjava.interop.MessageInteropTest.QUESTION_ID;
import static dev.ucxjava.interop.MessageInteropTest.QUIT;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.openucx.jucx.UcxUtils.getAddress;

import java.nio.ByteBuffer;
import org.openucx.jucx.UcxUtils;
import org.openucx.jucx.ucp.UcpAmData;
import org.openucx.jucx.ucp.UcpConstants;
import org.openucx.jucx.ucp.UcpEndpoint;
import org.openucx.jucx.ucp.UcpParams;
import org.openucx.jucx.ucp.UcpTagMessage;
import org.openucx.jucx.ucs.UcsConstants.STATUS;

/** The peer that {@link MessageInteropTest} describes, written with JUCX. */
final class JucxInverter {
  private record Question(ByteBuffer header, UcpAmData body, boolean repliable) {}

  private final Jucx jucx = new Jucx(new UcpParams().requestTagFeature().requestAmFeature());
  private UcpEndpoint endpoint;
  private Question question;
  private UcpTagMessage tagged;

  public static void main(String[] arguments) {
    new JucxInverter().run(arguments[0]);
  }

  private void run(String port) {
    jucx.worker.setAmRecvHandler(
        QUESTION_ID,
        this::hold,
        UcpConstants.UCP_AM_FLAG_WHOLE_MSG | UcpConstants.UCP_AM_FLAG_PERSISTENT_DATA);
    endpoint = jucx.open(port);
    sendTagged(copyOf(ByteBuffer.wrap("hello".getBytes(US_ASCII))), GREETING);
    do {
      jucx.progressUntil(this::hasWork);
    } while (question != null ? answerQuestion() : answerTagged());
    jucx.await(endpoint.closeNonBlockingForce());
  }

  private int hold(long header, long headerSize, UcpAmData body, UcpEndpoint sender) {
    var copy = copyOf(UcxUtils.getByteBufferView(header, headerSize));
    question = new Question(copy, body, sender != null);
    return STATUS.UCS_INPROGRESS;
  }

  private boolean hasWork() {
    tagged = question == null ? jucx.worker.tagProbeNonBlocking(0, 0, true) : null;
    return question != null || tagged != null;
  }

  private boolean answerTagged() {
    ByteBuffer bytes = ByteBuffer.allocateDirect((int) tagged.getRecvLength());
    jucx.await(
        jucx.worker.recvTaggedMessageNonBlocking(
            getAddress(bytes), bytes.capacity(), tagged, null, Jucx.HOST));
    if (tagged.getSenderTag() == QUIT) {
      return false;
    }
    sendTagged(invert(bytes), ~tagged.getSenderTag());
    return true;
  }

  private boolean answerQuestion() {
    Question asked = question;
    question = null;
    ByteBuffer body;
    if (asked.body().isDataValid()) {
      body =
          copyOf(
              UcxUtils.getByteBufferView(asked.body().getDataAddress(), asked.body().getLength()));
      jucx.worker.amDataRelease(asked.body().getDataHandle());
    } else {
      body = ByteBuffer.allocateDirect((int) asked.body().getLength());
      jucx.await(
          jucx.worker.recvAmDataNonBlocking(
              asked.body().getDataHandle(), getAddress(body), body.capacity(), null, Jucx.HOST));
    }
    jucx.await(
        endpoint.sendAmNonBlocking(
            ANSWER_ID,
            getAddress(invert(asked.header())),
            asked.header().capacity(),
            getAddress(invert(body)),
            body.capacity(),
            asked.repliable() ? UcpConstants.UCP_AM_SEND_FLAG_REPLY : 0,
            null,
            Jucx.HOST));
    return true;
  }

  private void sendTagged(ByteBuffer bytes, long tag) {
    jucx.await(
        endpoint.sendTaggedNonBlocking(getAddress(bytes), bytes.capacity(), tag, null, Jucx.HOST));
  }

  private static ByteBuffer copyOf(ByteBuffer bytes) {
    return ByteBuffer.allocateDirect(bytes.remaining()).put(bytes).flip();
  }

  private static ByteBuffer invert(ByteBuffer bytes) {
    for (int i = 0; i < bytes.capacity(); i++) {
      bytes.put(i, (byte) ~bytes.get(i));
    }
    return bytes;
  }
}
