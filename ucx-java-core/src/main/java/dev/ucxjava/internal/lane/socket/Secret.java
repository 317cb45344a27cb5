package dev.ucxjava.internal.lane.socket;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** What two sides must share in order to connect, and the proof that one has it. */
final class Secret {
  static final int PROOF_SIZE = 32;

  private static final String ALGORITHM = "HmacSHA256";

  enum Role {
    CLIENT,
    SERVER
  }

  private final byte[] key;

  /** An empty key is no secret. */
  Secret(byte[] key) {
    this.key = key.clone();
  }

  boolean exists() {
    return key.length > 0;
  }

  /** This one, and the key of a worker's address as well. */
  Secret with(byte[] addressKey) {
    return new Secret(
        ByteBuffer.allocate(addressKey.length + key.length).put(addressKey).put(key).array());
  }

  /** It is good only for that role between those two greetings, and so cannot be replayed. */
  byte[] proof(Role role, Greeting client, Greeting server) {
    if (!exists()) {
      return new byte[PROOF_SIZE];
    }
    try {
      Mac mac = Mac.getInstance(ALGORITHM);
      mac.init(new SecretKeySpec(key, ALGORITHM));
      mac.update(client.bytes());
      mac.update(server.bytes());
      return mac.doFinal(role.name().getBytes(US_ASCII));
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("every JDK has " + ALGORITHM, e);
    }
  }

  /** Reads a proof, and returns whether it is right. */
  boolean isProvedBy(ByteBuffer record, Role role, Greeting client, Greeting server) {
    byte[] proof = new byte[PROOF_SIZE];
    record.get(proof);
    return MessageDigest.isEqual(proof, proof(role, client, server));
  }
}
