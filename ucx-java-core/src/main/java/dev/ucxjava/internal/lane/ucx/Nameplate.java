package dev.ucxjava.internal.lane.ucx;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import dev.ucxjava.UcxException;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.os.NativeMemory;
import dev.ucxjava.internal.os.SharedSegment;
import java.lang.foreign.Arena;
import java.nio.ByteBuffer;

/**
 * The System V segment in which a neighbour finds a hub's UCX address. UCX aborts on a corrupt
 * address, and whoever reaches the port can claim to be a neighbour. Only this user on this host
 * can make such a segment, and its mode tells it from a region, whose bytes a peer can choose.
 */
final class Nameplate {
  private static final int SIZE = 16 << 10;
  private static final int FIELDS = Long.BYTES + Integer.BYTES;

  private final SharedSegment segment;

  Nameplate(long hub, byte[] address) {
    SharedSegment made = FIELDS + address.length > SIZE ? null : SharedSegment.createMarked(SIZE);
    if (made == null) {
      throw new UcxException(
          "the host has no System V memory to spare; raise kernel.shmmni or shmall",
          UcxStatus.NO_RESOURCE);
    }
    segment = made;
    bytesOf(made).putLong(hub).putInt(address.length).put(address);
  }

  /** What stands for the address in a ticket. */
  byte[] reference() {
    return ByteBuffer.allocate(Integer.BYTES).order(LITTLE_ENDIAN).putInt(segment.id()).array();
  }

  /** The address of a neighbour's hub, from the rest of its ticket. */
  byte[] readOther(long hub, ByteBuffer reference) {
    SharedSegment other = SharedSegment.attach(reference.getInt(), SIZE);
    if (other != null) {
      try {
        ByteBuffer bytes = bytesOf(other);
        if (other.isOfOneKindWith(segment) && bytes.getLong() == hub) {
          byte[] address = new byte[Math.clamp(bytes.getInt(), 0, SIZE - FIELDS)];
          bytes.get(address);
          return address;
        }
      } finally {
        other.detach();
      }
    }
    throw new UcxException(
        "its ticket names no shared memory of this user's", UcxStatus.UNREACHABLE);
  }

  void remove() {
    segment.detach();
  }

  private static ByteBuffer bytesOf(SharedSegment segment) {
    return NativeMemory.view(segment.address(), SIZE, Arena.global())
        .asByteBuffer()
        .order(LITTLE_ENDIAN);
  }
}
