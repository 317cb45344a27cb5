package dev.ucxjava.internal.lane.framed;

import dev.ucxjava.internal.collections.LongTable;
import dev.ucxjava.internal.lane.Transfer;
import dev.ucxjava.internal.memory.Gift;
import dev.ucxjava.internal.memory.Guard;
import dev.ucxjava.internal.memory.MemoryKind;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.memory.Place;
import dev.ucxjava.internal.memory.SharedPages;
import org.jspecify.annotations.Nullable;

/**
 * One lane's sends whose bodies stay here until the peer has dealt with them. A neighbour is told
 * where each lies, and so can read it without this side's help.
 */
final class Offers {
  /** Below this, two cores copy through the queue faster than the kernel pins and reads pages. */
  private static final long SMALLEST_PRIVATE = 2 << 20;

  private final Framing framing;
  private final LongTable<Transfer> open = new LongTable<>();
  private final Place place = new Place();
  private long made;

  // A neighbour that asks for a body which it was shown cannot read that kind of memory.
  private boolean segmentsAreRead = true;
  private boolean otherMemoryIsRead = true;

  Offers(Framing framing) {
    this.framing = framing;
  }

  /** Whether a neighbour is likely to read that body faster than the pipe would carry it. */
  boolean isWorthShowing(Transfer send) {
    MemoryOwner memory = send.memory();
    if (send.size() < SharedPages.SMALLEST_WORTH_SHARING
        || memory == null
        || memory.kind() == MemoryKind.SCATTERED
        || framing.devices.isOnDevice(send)) {
      return false;
    }
    return isShared(send) ? segmentsAreRead : otherMemoryIsRead && send.size() >= SMALLEST_PRIVATE;
  }

  /** Writes where the body lies to that address, or returns false if there is no guard for it. */
  boolean show(Transfer send, long address) {
    if (send.memory() instanceof Gift gift) {
      gift.place().writeTo(address);
      return true;
    }
    send.guard = Guard.take();
    if (send.guard != 0) {
      long seal = Guard.newSeal();
      Guard.set(send.guard, seal);
      place.describe(send.address(), send.size(), send.guard, seal);
      place.writeTo(address);
    }
    return send.guard != 0;
  }

  void add(Transfer send) {
    open.put(++made, send);
  }

  /** The send with that number, if there is one. From now on no neighbour can read it. */
  @Nullable Transfer answered(long number, boolean asked) {
    Transfer send = open.remove(number);
    if (send != null && asked && send.guard != 0) {
      segmentsAreRead &= !isShared(send);
      otherMemoryIsRead &= isShared(send);
    }
    if (send != null) {
      hide(send);
    }
    return send;
  }

  void failAll(int status) {
    open.drain(
        send -> {
          hide(send);
          framing.complete(send, status);
        });
  }

  private static boolean isShared(Transfer send) {
    return send.memory() instanceof Gift
        || SharedPages.segmentOf(send.address(), send.size()) != null;
  }

  private static void hide(Transfer send) {
    if (send.guard != 0) {
      Guard.giveBack(send.guard);
      send.guard = 0;
    }
  }
}
