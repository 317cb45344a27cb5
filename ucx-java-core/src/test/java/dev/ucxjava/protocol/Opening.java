package dev.ucxjava.protocol;

import static dev.ucxjava.protocol.RawSocket.fields;
import static dev.ucxjava.protocol.RawSocket.join;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import java.util.Arrays;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** The greeting, the records and the secret of docs/protocol.md. An empty secret is none. */
final class Opening {
  static final int INTRODUCTION = 0;
  static final int WELCOME = 1;
  static final int REJECTED = 2;
  static final int WRONG_SECRET = 3;
  static final int CROSSED = 4;
  static final int TICKET = 5;
  static final int FALL_BACK = 7;

  static final int GREETING_SIZE = 32;
  static final int PROOF_SIZE = 32;
  private static final SecureRandom NONCES = new SecureRandom();

  /** An introduction without its proof. */
  record Identity(long number, long neighbourhood, int ucxMinor, int lanes, int flags) {
    static final Identity WITHOUT_UCX = new Identity(1, 0, 0, 0, 0);

    byte[] encode() {
      byte[] bytes = new byte[28];
      fields(bytes)
          .putLong(number)
          .putLong(neighbourhood)
          .putInt(ucxMinor)
          .putInt(lanes)
          .putInt(flags);
      return bytes;
    }

    static Identity decode(ByteBuffer from) {
      return new Identity(
          from.getLong(), from.getLong(), from.getInt(), from.getInt(), from.getInt());
    }
  }

  private Opening() {}

  /** Takes a client up to the choice of the lane, and returns who the server is. */
  static Identity asClient(RawSocket socket, byte[] secret, Identity own) {
    byte[] client = greeting(secret);
    socket.write(client);
    byte[] server = readGreeting(socket, secret);
    socket.write(record(INTRODUCTION, proof(secret, client, server, "CLIENT"), own.encode()));
    return proved(readRecord(socket, WELCOME), proof(secret, client, server, "SERVER"));
  }

  /** Takes a server up to the choice of the lane, and returns who the client is. */
  static Identity asServer(RawSocket socket, byte[] secret, Identity own) {
    byte[] client = readGreeting(socket, secret);
    byte[] server = greeting(secret);
    socket.write(server);
    Identity peer =
        proved(readRecord(socket, INTRODUCTION), proof(secret, client, server, "CLIENT"));
    socket.write(record(WELCOME, proof(secret, client, server, "SERVER"), own.encode()));
    return peer;
  }

  static byte[] greeting(byte[] secret) {
    return greeting(2, secret);
  }

  static byte[] greeting(int version, byte[] secret) {
    byte[] nonce = new byte[16];
    if (secret.length > 0) {
      NONCES.nextBytes(nonce);
    }
    byte[] bytes = new byte[GREETING_SIZE];
    fields(bytes)
        .put("UCX-JAVA\r\n".getBytes(US_ASCII))
        .putShort((short) version)
        .putInt(secret.length > 0 ? 1 : 0)
        .put(nonce);
    return bytes;
  }

  static byte[] readGreeting(RawSocket socket, byte[] secret) {
    byte[] greeting = socket.read(GREETING_SIZE);
    assertThat(greeting).startsWith(Arrays.copyOf(greeting(secret), 16));
    return greeting;
  }

  static byte[] proof(byte[] secret, byte[] clientGreeting, byte[] serverGreeting, String role) {
    if (secret.length == 0) {
      return new byte[PROOF_SIZE];
    }
    try {
      Mac mac = Mac.getInstance("HmacSHA256");
      mac.init(new SecretKeySpec(secret, "HmacSHA256"));
      return mac.doFinal(join(clientGreeting, serverGreeting, role.getBytes(US_ASCII)));
    } catch (GeneralSecurityException e) {
      throw new AssertionError(e);
    }
  }

  static byte[] record(int type, byte[]... contents) {
    byte[] all = join(contents);
    return join(recordHead(type, all.length), all);
  }

  static byte[] recordHead(int type, int length) {
    byte[] head = new byte[4];
    fields(head).putShort((short) type).putShort((short) length);
    return head;
  }

  /** The contents of the next record, which must be of that type. */
  static byte[] readRecord(RawSocket socket, int type) {
    ByteBuffer head = fields(socket.read(4));
    assertThat((int) head.getShort()).as("the record's type").isEqualTo(type);
    return socket.read(Short.toUnsignedInt(head.getShort()));
  }

  private static Identity proved(byte[] introduction, byte[] proof) {
    assertThat(introduction).as("the proof").startsWith(proof);
    return Identity.decode(fields(introduction).position(PROOF_SIZE));
  }
}
