package dev.ucxjava.protocol;

import static dev.ucxjava.protocol.RawSocket.fields;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.CRC32C;

/** A managed worker's address, as docs/protocol.md lays it out. */
@SuppressWarnings("ArrayRecordComponent")
record PackedAddress(long worker, byte[] key, long neighbourhood, List<InetSocketAddress> places) {
  static PackedAddress decode(byte[] bytes) {
    ByteBuffer from = fields(bytes).position(16).limit(bytes.length - 4);
    long worker = from.getLong();
    byte[] key = new byte[16];
    long neighbourhood = from.get(key).getLong();
    List<InetSocketAddress> places = new ArrayList<>();
    while (from.hasRemaining()) {
      byte[] host = new byte[from.get()];
      int port = Short.toUnsignedInt(from.get(host).getShort());
      try {
        places.add(new InetSocketAddress(InetAddress.getByAddress(host), port));
      } catch (UnknownHostException e) {
        throw new AssertionError(e);
      }
    }
    PackedAddress address = new PackedAddress(worker, key, neighbourhood, places);
    assertThat(address.encode()).isEqualTo(bytes);
    return address;
  }

  byte[] encode() {
    ByteBuffer to = fields(new byte[2048]).put("UJWA".getBytes(US_ASCII)).putInt(2).putInt(0);
    to.putInt(1).putLong(worker).put(key).putLong(neighbourhood);
    for (InetSocketAddress place : places) {
      byte[] host = place.getAddress().getAddress();
      to.put((byte) host.length).put(host).putShort((short) place.getPort());
    }
    to.putInt(8, to.position() + 4);
    var checksum = new CRC32C();
    checksum.update(to.duplicate().flip());
    to.putInt((int) checksum.getValue()).flip();
    byte[] bytes = new byte[to.remaining()];
    to.get(bytes);
    return bytes;
  }
}
