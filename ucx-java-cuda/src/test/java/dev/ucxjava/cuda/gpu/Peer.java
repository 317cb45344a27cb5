package dev.ucxjava.cuda.gpu;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.ucxjava.ActiveMessage;
import dev.ucxjava.Buffer;
import dev.ucxjava.Context;
import dev.ucxjava.Endpoint;
import dev.ucxjava.FrameAllocator;
import dev.ucxjava.Region;
import dev.ucxjava.RemoteKey;
import dev.ucxjava.RemoteRegion;
import dev.ucxjava.Wire;
import dev.ucxjava.Worker;
import dev.ucxjava.cuda.Cuda;
import dev.ucxjava.testing.ChildProcess;
import dev.ucxjava.testing.Waits;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/**
 * The other process of a transfer test. It obeys one command a line and answers each with "done".
 * It starts UCX first, and CUDA only when a command needs it.
 */
final class Peer {
  static final long TAG = 7;
  static final int MESSAGE_ID = 3;
  static final long KEY = 8;
  static final long NOTE = 9;

  private record Held(ActiveMessage message, CompletableFuture<Void> released) {}

  private final Context context;
  private final Endpoint endpoint;
  private final BlockingQueue<Held> messages = new LinkedBlockingQueue<>();

  private final Worker worker;
  private Region region;
  private Arena regionArena;
  private Gate busy;

  private Peer(Context context, Worker worker, Endpoint endpoint) {
    this.worker = worker;
    this.context = context;
    this.endpoint = endpoint;
    worker.onMessage(
        MESSAGE_ID,
        message -> {
          var held = new Held(message, new CompletableFuture<>());
          messages.add(held);
          return held.released();
        });
  }

  /** Prepares a peer that connects to {@code port}, with settings of the form KEY=VALUE. */
  static ChildProcess.Builder connectingTo(int port, Wire wire, String... settings) {
    var arguments = new ArrayList<>(List.of(Integer.toString(port), wire.name()));
    arguments.addAll(List.of(settings));
    return ChildProcess.java(Peer.class, arguments.toArray(String[]::new));
  }

  static Context newContext(List<String> settings) {
    var builder = Context.builder().remoteMemory(true);
    settings.stream().map(pair -> pair.split("=", 2)).forEach(kv -> builder.option(kv[0], kv[1]));
    return builder.build();
  }

  static RemoteRegion attach(Endpoint owner) {
    try (Buffer key = Waits.await(owner.receive(KEY))) {
      return Waits.await(owner.attach(RemoteKey.fromBytes(key.segment().toArray(JAVA_BYTE))));
    }
  }

  public static void main(String[] arguments) throws IOException, InterruptedException {
    var address = new InetSocketAddress("127.0.0.1", Integer.parseInt(arguments[0]));
    var commands = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    try (var context = newContext(List.of(arguments).subList(2, arguments.length));
        var worker = context.workerBuilder().wire(Wire.valueOf(arguments[1])).build();
        var endpoint = worker.connect(address).join()) {
      var peer = new Peer(context, worker, endpoint);
      for (String line = commands.readLine(); line != null; line = commands.readLine()) {
        peer.obey(line.split(" "));
        System.out.println("done");
      }
    }
  }

  private void obey(String[] words) throws InterruptedException {
    switch (words[0]) {
      case "tag", "message" -> {
        try (Arena arena = Memory.valueOf(words[1]).newArena(context)) {
          MemorySegment received =
              words[0].equals("tag") ? endpoint.receive(TAG, arena).join() : nextMessage(arena);
          Pattern.check(received, Long.parseLong(words[2]), Long.parseLong(words[3]));
        }
      }
      case "stream" -> echoStream(Long.parseLong(words[1]), Long.parseLong(words[2]));
      case "frames" -> echoFrames();
      case "storm" -> Storm.exchange(endpoint);
      case "flood" ->
          Storm.flood(endpoint, Long.parseLong(words[1]), () -> System.out.println("flooding"));
      case "region" ->
          offerRegion(Memory.valueOf(words[1]), Long.parseLong(words[2]), Long.parseLong(words[3]));
      case "note" -> checkRegionAtNote();
      case "close" -> closeRegion();
      case "read" -> readRegion(Long.parseLong(words[1]));
      case "send" ->
          endpoint
              .send(TAG, Pattern.onHeap(Long.parseLong(words[1]), Long.parseLong(words[2])))
              .join();
      case "busy" -> busy = new Gate(Cuda.device(0), Cuda.device(0).newStream());
      case "idle" -> busy.close();
      case "exit" -> System.exit(0);
      default -> throw new IllegalArgumentException("Unknown command " + words[0]);
    }
  }

  private void offerRegion(Memory memory, long size, long seed) {
    closeRegion();
    regionArena = memory.newArena(context);
    region = worker.registerRegion(Pattern.write(regionArena.allocate(size), seed));
    endpoint.send(KEY, MemorySegment.ofArray(region.key().toBytes())).join();
  }

  /** Keeps the region attached. */
  private void readRegion(long seed) {
    RemoteRegion remote = attach(endpoint);
    try (Arena device = Memory.DEVICE.newArena(context)) {
      MemorySegment bytes = device.allocate(remote.size());
      remote.get(0, bytes).join();
      Pattern.check(bytes, remote.size(), seed);
    }
  }

  /** The note is the checksum that the region must have by then. */
  private void checkRegionAtNote() {
    long[] expected = new long[1];
    endpoint.receive(NOTE, MemorySegment.ofArray(expected)).join();
    if (Pattern.checksum(region.segment()) != expected[0]) {
      throw new AssertionError("The region does not hold what was put");
    }
  }

  /** Overwrites the memory too, which a read that was still running would show. */
  private void closeRegion() {
    if (region != null) {
      region.closeAsync().join();
      Cuda.device(0).fill(region.segment(), (byte) 0);
      regionArena.close();
      region = null;
    }
  }

  /** Reads so many bytes into device memory, in pieces of that size, and sends them back. */
  private void echoStream(long size, long piece) {
    try (Arena device = Memory.DEVICE.newArena(context)) {
      MemorySegment bytes = device.allocate(size);
      for (long offset = 0; offset < size; offset += piece) {
        endpoint.stream().receiveAll(bytes.asSlice(offset, Math.min(piece, size - offset))).join();
      }
      endpoint.stream().send(bytes).join();
    }
  }

  /** Sends a list back, each frame from the kind of memory that it came from. */
  private void echoFrames() {
    try (Arena host = Memory.HOST.newArena(context);
        Arena device = Memory.DEVICE.newArena(context);
        var list = endpoint.frames().receive(TAG, FrameAllocator.of(host, device)).join()) {
      endpoint.frames().send(TAG, list.segments()).join();
    }
  }

  private MemorySegment nextMessage(Arena arena) throws InterruptedException {
    Held held = messages.poll(30, TimeUnit.SECONDS);
    try {
      return held.message().receive(arena).join();
    } finally {
      held.released().complete(null);
    }
  }
}
