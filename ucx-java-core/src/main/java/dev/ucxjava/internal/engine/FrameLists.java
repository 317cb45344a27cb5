package dev.ucxjava.internal.engine;

import dev.ucxjava.Frame;
import dev.ucxjava.UcxException;
import dev.ucxjava.internal.memory.Block;
import dev.ucxjava.internal.memory.MemoryOwner;
import dev.ucxjava.internal.memory.MemoryOwners;
import dev.ucxjava.internal.memory.Part;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Lists of frames. A {@link Manifest} goes on the user's tag, and so is matched like any message.
 * The frames follow on a tag of the list's own, which keeps lists apart. All their receives are
 * posted at once, so credit returns as they arrive, however long the list is.
 */
public final class FrameLists {
  private final Engine engine;

  /** Random, as on the plain wire nothing else tells two senders' lists apart. */
  private final AtomicLong lists = new AtomicLong(ThreadLocalRandom.current().nextLong());

  FrameLists(Engine engine) {
    this.engine = engine;
  }

  /** For any thread. */
  public long nextFrameTag() {
    long number = lists.getAndIncrement();
    return engine.managed ? WireFormat.frameTag(number) : number;
  }

  /** The manifest, and the frames that are not empty. For any thread. */
  public List<Part> partsOf(long frameTag, List<MemorySegment> frames) {
    List<MemorySegment> messages = new ArrayList<>(frames);
    messages.addFirst(
        Manifest.encode(frameTag, frames.stream().map(FrameLists::describe).toList()));
    return Part.of(engine.payloads, messages, Long.MAX_VALUE);
  }

  public Operation send(Connection to, long tag, long frameTag, List<Part> parts) {
    return SendSeries.start(engine, to, Send.Form.TAGGED, tag, frameTag, parts);
  }

  public Receive receiveManifest(@Nullable Connection source, long tag) {
    return engine.receiver.post(engine.receiver.prepare(), source, tag, Receive.EXACT);
  }

  /** Reads what {@link #receiveManifest} has got, and throws if that is an ordinary message. */
  public Manifest manifestOf(Receive received) {
    Block block = (Block) Objects.requireNonNull(received.memory);
    Connection from = Objects.requireNonNull(received.connection);
    Manifest manifest = Manifest.decode(from, block.segment(received.size), engine.managed);
    if (manifest == null) {
      throw new UcxException(
          received.describe()
              + " expected a list of frames, and dropped an ordinary message of "
              + received.size
              + " bytes; give each a tag of its own");
    }
    return manifest;
  }

  /** Fetches each frame into its segment, or into the pool if that has no owner. */
  public FrameFetch fetch(
      Manifest manifest, List<MemorySegment> segments, List<@Nullable MemoryOwner> owners) {
    FrameFetch fetch = new FrameFetch(engine, manifest);
    for (int i = 0; i < segments.size(); i++) {
      if (manifest.frames().get(i).size() > 0) {
        fetch.receive(i, segments.get(i), owners.get(i));
      }
    }
    fetch.seal();
    return fetch;
  }

  /** Throws the frames away as they arrive; their sender sees success. */
  public void drop(Manifest manifest) {
    for (Frame frame : manifest.frames()) {
      if (frame.size() > 0) {
        Receive nowhere = engine.receiver.prepare().into(MemorySegment.NULL, 0, 0, null);
        engine
            .receiver
            .post(nowhere, manifest.from(), manifest.frameTag(), Receive.EXACT)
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
