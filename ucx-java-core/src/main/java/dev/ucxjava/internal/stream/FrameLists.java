package dev.ucxjava.internal.stream;

import dev.ucxjava.Frame;
import dev.ucxjava.UcxException;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.Operation;
import dev.ucxjava.internal.connection.Outcome;
import dev.ucxjava.internal.memory.Block;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.memory.MemoryOwners;
import dev.ucxjava.internal.memory.Part;
import dev.ucxjava.internal.transfer.ReceiveOperation;
import dev.ucxjava.internal.transfer.Receiver;
import dev.ucxjava.internal.transfer.SendForm;
import dev.ucxjava.internal.transfer.Transfers;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Lists of frames. A {@link Manifest} goes on the user's tag, and so is matched like any message.
 * The frames follow on a tag of the list's own, which keeps lists apart. All their receives are
 * posted at once, so credit returns as they arrive, however long the list is.
 */
public final class FrameLists {
  private final Transfers transfers;
  private final Receiver receiver;

  /** Random, as on the plain wire nothing else tells two senders' lists apart. */
  private final AtomicLong lists = new AtomicLong(ThreadLocalRandom.current().nextLong());

  public FrameLists(Transfers transfers) {
    this.transfers = transfers;
    this.receiver = transfers.receiver();
  }

  /** For any thread. */
  public long nextFrameTag() {
    return transfers.dialect().frameTag(lists.getAndIncrement());
  }

  /** The manifest, and the frames that are not empty. For any thread. */
  public List<Part> partsOf(long frameTag, List<MemorySegment> frames) {
    if (frames.size() > Manifest.MOST_FRAMES) {
      throw new IllegalArgumentException(
          "a list has at most " + Manifest.MOST_FRAMES + " frames, but this has " + frames.size());
    }
    List<MemorySegment> messages = new ArrayList<>(frames);
    messages.addFirst(
        Manifest.encode(frameTag, frames.stream().map(FrameLists::describe).toList()));
    return Part.of(transfers.payloads(), messages, Long.MAX_VALUE);
  }

  public Operation send(Connection to, long tag, long frameTag, List<Part> parts) {
    return transfers.sender().series(to, SendForm.TAGGED, tag, frameTag, parts);
  }

  public ReceiveOperation receiveManifest(@Nullable Connection source, long tag) {
    return receiver.post(receiver.prepare(), source, tag, ReceiveOperation.EXACT);
  }

  /** Reads what {@link #receiveManifest} has got, and throws if that is an ordinary message. */
  public Manifest manifestOf(ReceiveOperation received) {
    Block block = (Block) Objects.requireNonNull(received.memory());
    Manifest manifest =
        Manifest.decode(received, block.segment(received.size()), transfers.dialect());
    if (manifest == null) {
      throw new UcxException(
          received.describe()
              + " expected a list of frames, and dropped an ordinary message of "
              + received.size()
              + " bytes; give each a tag of its own");
    }
    return manifest;
  }

  /** The size of each frame that has no owner and so goes to the pool, and 0 for the others. */
  public static long[] pooledSizes(List<Frame> frames, List<@Nullable MemoryOwner> owners) {
    return IntStream.range(0, owners.size())
        .mapToLong(i -> owners.get(i) == null ? frames.get(i).size() : 0)
        .toArray();
  }

  /** Fetches each frame into its segment, or into the pool, which must be large enough. */
  public FrameFetch fetch(
      Manifest manifest, List<MemorySegment> segments, List<@Nullable MemoryOwner> owners) {
    return FrameFetch.start(transfers, manifest, segments, owners);
  }

  /** Throws the frames away as they arrive; their sender sees success. */
  public void drop(Manifest manifest) {
    drop(receiver, manifest);
  }

  /** Queues its message again, for the next receive. */
  public void putBack(Manifest manifest) {
    putBack(transfers, manifest);
  }

  static void putBack(Transfers transfers, Manifest manifest) {
    MemorySegment words = Manifest.encode(manifest.frameTag(), manifest.frames());
    Block block = transfers.payloads().pool().take(words.byteSize());
    block.segment(words.byteSize()).copyFrom(words);
    Connection sender = transfers.dialect().asSender(manifest.from());
    transfers.receiver().putBack(sender, manifest.tag(), block, words.byteSize(), manifest.order());
  }

  static void drop(Receiver receiver, Manifest manifest) {
    for (Frame frame : manifest.frames()) {
      if (frame.size() > 0) {
        ReceiveOperation nowhere = receiver.prepare().into(MemorySegment.NULL, 0, 0, null);
        receiver
            .post(nowhere, manifest.from(), manifest.frameTag(), ReceiveOperation.EXACT)
            .attach(Outcome.IGNORED, 0);
      }
    }
  }

  private static Frame describe(MemorySegment frame) {
    MemoryOwner owner = MemoryOwners.pin(frame, 0, frame.byteSize());
    if (owner != null) {
      owner.release();
    }
    return new Frame(frame.byteSize(), owner != null && owner.kind().isOnDevice());
  }
}
