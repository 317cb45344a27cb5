package dev.ucxjava.internal.lane.framed;

import dev.ucxjava.Delivery;
import dev.ucxjava.DeviceRoute;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.internal.lane.LaneStatus;
import dev.ucxjava.internal.lane.Transfer;
import dev.ucxjava.internal.log.Log;
import dev.ucxjava.internal.memory.Gift;
import dev.ucxjava.internal.memory.Place;
import dev.ucxjava.internal.memory.SharedPages;
import dev.ucxjava.internal.os.NativeMemory;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Chooses how the body of each of a lane's messages goes: behind its frame, by the pipe's
 * rendezvous, or as an offer that the peer reads in place or asks for. A header of 0 stands for a
 * tag message, and each method that takes a send returns a {@link LaneStatus}.
 */
final class MessageWriter {
  /** Below this, no way from a device is slow enough to be worth a word. */
  private static final long SMALLEST_ROUTED = 256 << 10;

  /** With a longer header, a placed offer fits no slot of a shared-memory queue. */
  private static final int WORTH_TRYING = 48;

  private final Framing framing;
  private final Pipe pipe;
  private final FrameWriter frames;
  private final Object peer;
  private final Offers offers;
  private @Nullable DeviceRoute stagedRoute;

  /** The {@code toString} of {@code peer} names it in the log. */
  MessageWriter(Framing framing, Pipe pipe, FrameWriter frames, Object peer) {
    this.framing = framing;
    this.pipe = pipe;
    this.frames = frames;
    this.peer = peer;
    this.offers = new Offers(framing);
  }

  boolean prefersOffer(Transfer send) {
    // Fetching a device's bytes to the host, before their receive is known, would waste the GPU.
    return (send.size() >= framing.smallestOffer && !(send.memory() instanceof Gift))
        || (framing.devices.isOnDevice(send) && pipe.prefersRendezvous(send.size(), true));
  }

  int send(Transfer send, long label, long header, long headerSize, Delivery delivery) {
    if (delivery == Delivery.RENDEZVOUS) {
      return offer(send, offerWord(send, header, headerSize), label, header);
    }
    int refusal = check(send);
    if (refusal != LaneStatus.OK) {
      return refusal;
    }
    boolean mayAnnounce = delivery != Delivery.EAGER;
    if (mayAnnounce
        && send.size() >= SharedPages.SMALLEST_WORTH_SHARING
        && show(send, offerWord(send, header, headerSize) | FrameType.IN_WINDOW, label, header)) {
      return framing.pending();
    }
    long word = (header == 0 ? FrameType.TAG : FrameType.MESSAGE).word(headerSize, send.size());
    int status = mayAnnounce ? tryRendezvous(send) : UcxStatus.UNSUPPORTED.code();
    if (status >= LaneStatus.OK) {
      frames.sayCopy(word | FrameType.BY_RENDEZVOUS, label, header);
      return status;
    }
    noteIfStaged(send);
    return frames.send(word, label, header, 0, send);
  }

  int defer(Transfer send, long label, long header, long headerSize) {
    return offer(send, offerWord(send, header, headerSize) | FrameType.DEFERRED, label, header);
  }

  /** The peer has asked for an offer's body, or declined it. Returns false if there is none. */
  boolean offerAnswered(long number, boolean wanted) {
    Transfer send = offers.answered(number, wanted);
    if (send != null && wanted) {
      answer(number, send);
    } else if (send != null) {
      framing.complete(send, LaneStatus.OK);
    }
    return send != null;
  }

  void failOffers(int status) {
    offers.failAll(status);
  }

  Optional<DeviceRoute> deviceRoute() {
    return stagedRoute != null ? Optional.of(stagedRoute) : pipe.deviceRoute();
  }

  private static long offerWord(Transfer send, long header, long headerSize) {
    FrameType type = header == 0 ? FrameType.TAG_OFFER : FrameType.MESSAGE_OFFER;
    return type.word(headerSize, send.size());
  }

  private int check(Transfer send) {
    if (!framing.devices.isProvided() && framing.devices.isOnDevice(send)) {
      return UcxStatus.INVALID_ADDRESS.code();
    }
    return send.size() > FrameType.LARGEST_BODY ? UcxStatus.EXCEEDS_LIMIT.code() : LaneStatus.OK;
  }

  private int offer(Transfer send, long word, long label, long header) {
    int status = check(send);
    if (status != LaneStatus.OK) {
      return status;
    }
    if (!show(send, word, label, header)) {
      offers.add(send);
      frames.sayCopy(word, label, header);
    }
    return framing.pending();
  }

  /** Makes an offer that says where its body lies, if the peer can read it there. */
  private boolean show(Transfer send, long word, long label, long header) {
    int headerSize = FrameType.headerSize(word);
    long whole = framing.headerRoom();
    if (pipe.neighbour() == null
        || !offers.isWorthShowing(send)
        || !offers.show(send, whole + headerSize)) {
      return false;
    }
    offers.add(send);
    NativeMemory.copy(header, whole, headerSize);
    long placed = FrameType.withPlace(word);
    if (headerSize > WORTH_TRYING
        || !frames.tryWrite(placed, label, whole, headerSize + (long) Place.SIZE)) {
      frames.sayCopy(placed, label, whole);
    }
    return true;
  }

  private void answer(long offer, Transfer send) {
    long size = send.size();
    int status = tryRendezvous(send);
    if (status >= LaneStatus.OK) {
      framing.passOn(send, status);
      frames.sayBrought(offer, size);
    } else {
      noteIfStaged(send);
      frames.answer(send);
    }
  }

  private int tryRendezvous(Transfer send) {
    if (!pipe.prefersRendezvous(send.size(), framing.devices.isOnDevice(send))) {
      return UcxStatus.UNSUPPORTED.code();
    }
    stagedRoute = null;
    return pipe.startRendezvous(send);
  }

  private void noteIfStaged(Transfer send) {
    long size = send.size();
    if (size < SMALLEST_ROUTED
        || !framing.devices.isOnDevice(send)
        || (stagedRoute != null && stagedRoute.size() == size)) {
      return;
    }
    boolean first = stagedRoute == null;
    stagedRoute =
        new DeviceRoute(
            size,
            "pieces through pinned memory, over " + pipe.transports(),
            Optional.of(DeviceCopier.NO_LANE));
    if (first) {
      Log.info(
          "To " + peer + ", " + stagedRoute + ". This is logged once; see Endpoint.deviceRoute().");
    }
  }
}
