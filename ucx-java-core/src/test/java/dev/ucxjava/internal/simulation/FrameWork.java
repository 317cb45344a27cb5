package dev.ucxjava.internal.simulation;

import dev.ucxjava.Frame;
import dev.ucxjava.internal.memory.Block;
import dev.ucxjava.internal.memory.Part;
import dev.ucxjava.internal.stream.FrameFetch;
import dev.ucxjava.internal.stream.FrameLists;
import dev.ucxjava.internal.stream.Manifest;
import dev.ucxjava.internal.transfer.ReceiveOperation;
import java.util.ArrayDeque;
import java.util.List;
import java.util.stream.Stream;

/** Lists of frames, which arrive in order and whole, or not at all. */
final class FrameWork implements Workload {
  /** No receive of {@link TagWork} accepts it. */
  private static final long TAG = 100;

  private final End end;
  private final World world;
  private final FrameLists lists;
  private final ArrayDeque<Sent> incoming = new ArrayDeque<>();
  private final Returns<Sent> returns = new Returns<>();
  private Call receiving;

  private record Sent(int number, List<Payload> frames) {}

  FrameWork(End end) {
    this.end = end;
    this.world = end.world;
    this.lists = end.node.parts.frames();
  }

  @Override
  public void act() {
    if (world.dice.oneIn(2)) {
      send(
          new Sent(
              world.nextNumber(), Stream.generate(end::draw).limit(world.dice.below(5)).toList()));
    } else {
      receive();
    }
  }

  @Override
  public void collect() {
    if (due() != null) {
      receive();
    }
  }

  @Override
  public Object due() {
    return Stream.concat(incoming.stream(), returns.due().stream()).findFirst().orElse(null);
  }

  private void send(Sent sent) {
    ArrayDeque<Sent> queue = end.peer.frames.incoming;
    queue.add(sent);
    List<Space> data =
        sent.frames.stream().map(frame -> Space.holding(world, Space.Shape.LOAN, frame)).toList();
    long frameTag = lists.nextFrameTag();
    List<Part> parts = lists.partsOf(frameTag, data.stream().map(Space::segment).toList());
    new Call(end, "send of frames", sent)
        .ifUnsent(() -> queue.remove(sent))
        .watch(lists.send(end.connection, TAG, frameTag, parts));
    data.forEach(Space::close);
  }

  /** One at a time, so that the manifests come in the order of their lists. */
  private void receive() {
    if (receiving != null && !receiving.isOver()) {
      return;
    }
    receiving = new Call(end, "receive of a manifest");
    ReceiveOperation receive = lists.receiveManifest(end.connection, TAG);
    receiving
        .awaitingPeer(false)
        .ifWithdrawn(() -> manifestEnded(receive, true))
        .then(_ -> manifestEnded(receive, false))
        .watch(receive);
  }

  private void manifestEnded(ReceiveOperation receive, boolean withdrawn) {
    if (!receive.isMatched()) {
      return;
    }
    Object holder = new Object();
    Sent sent = returns.match(holder, receive.messageOrder(), incoming::poll);
    end.require(sent != null, "got a list that was not sent, or one twice");
    if (withdrawn) {
      returns.withdrawn(holder, sent);
      return;
    }
    if (receive.failure() != null) {
      end.lose(sent);
      return;
    }
    Manifest manifest = lists.manifestOf(receive);
    end.require(
        manifest
            .frames()
            .equals(sent.frames.stream().map(each -> new Frame(each.size(), false)).toList()),
        "got another list than",
        sent);
    end.node.errands.add(() -> fetch(holder, manifest, sent));
  }

  private void fetch(Object holder, Manifest manifest, Sent sent) {
    if (world.dice.oneIn(6)) {
      end.note("drops frames", sent);
      lists.drop(manifest);
      return;
    }
    List<Space> targets =
        sent.frames.stream()
            .map(frame -> Space.any(world, Space.Shape.DEVICE, frame.size()))
            .toList();
    Call call = new Call(end, "fetch of frames", sent, "into", targets);
    targets.forEach(call::using);
    call.ifWithdrawn(() -> returns.withdrawn(holder, sent))
        .then(done -> fetched((FrameFetch) done, sent, targets))
        .watch(
            lists.fetch(
                manifest,
                targets.stream().map(Space::segment).toList(),
                targets.stream().map(Space::forReceiving).toList()));
  }

  private void fetched(FrameFetch done, Sent sent, List<Space> targets) {
    if (done.failure() != null) {
      end.lose(sent);
      return;
    }
    Block[] pooled = done.takeBlocks();
    for (int i = 0; i < pooled.length; i++) {
      Space target = targets.get(i);
      if (pooled[i] != null) {
        pooled[i].drainTo(target.segment(), 0, target.size);
      }
      end.require(target.startsWith(sent.frames.get(i)), "did not get frame", i, "of", sent);
    }
  }
}
