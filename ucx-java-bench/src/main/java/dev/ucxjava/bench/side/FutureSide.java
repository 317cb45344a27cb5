package dev.ucxjava.bench.side;

import dev.ucxjava.Context;
import dev.ucxjava.Endpoint;
import dev.ucxjava.Worker;
import dev.ucxjava.cli.Addresses;
import dev.ucxjava.cli.transfer.ConnectionOptions;
import dev.ucxjava.cli.transfer.MessageMemory;
import dev.ucxjava.cli.transfer.UcxOptions;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The library's {@link Worker}, used with {@code join()}; a subclass supplies the operations. With
 * a window of one, any number of threads may {@link #push}.
 */
@SuppressWarnings("FutureReturnValueIgnored") // the idle receives never end
abstract class FutureSide implements Side {
  static final Duration TIME_TO_CONNECT = Duration.ofSeconds(30);

  private static final Duration FOR_EVER = Duration.ofDays(365);
  private static final long FIRST_IDLE_TAG = 1000;

  final Workload workload;
  final Place place;
  final Context context;
  final MessageMemory memory;
  final Worker worker;

  /** Replaced only while no message is under way. */
  LibraryBuffers buffers;

  private final CompletableFuture<Endpoint> firstAccepted = new CompletableFuture<>();
  private final @Nullable CompletableFuture<?>[] window;
  private int oldest;
  private @Nullable Endpoint endpoint;

  FutureSide(Workload workload, Place place) {
    this.workload = workload;
    this.place = place;
    window = new CompletableFuture<?>[place.server() ? workload.posted() : workload.window()];
    context =
        UcxOptions.builder(place.settings()).remoteMemory(workload.api().isOneSided()).build();
    memory = place.memory().open(context);
    Worker.Builder builder = place.secret().applyTo(context.workerBuilder());
    worker = (workload.spin() ? builder.spinTime(FOR_EVER) : builder).build();
    buffers = new LibraryBuffers(context, memory, workload.buffers(), 0);
  }

  static Side open(Workload workload, Place place) {
    return switch (workload.api()) {
      case TAG ->
          workload.frames() > 1 ? new FrameSide(workload, place) : new TagSide(workload, place);
      case AM -> new MessageSide(workload, place);
      case REQUEST -> new RequestSide(workload, place);
      case STREAM -> new StreamSide(workload, place);
      case GET, PUT -> new RegionSide(workload, place);
    };
  }

  abstract CompletableFuture<?> startSend();

  /** Only for a side that does not {@linkplain #answersByItself answer by itself}. */
  CompletableFuture<?> startReceive() {
    throw new IllegalStateException("this side posts no receives");
  }

  void receive() {
    startReceive().join();
  }

  @Override
  public String offer() {
    if (!place.server()) {
      return "";
    }

    return Addresses.format(worker.listen(place.address(), firstAccepted::complete).localAddress());
  }

  @Override
  public void connect(String offer) {
    if (place.server()) {
      endpoint = ConnectionOptions.await(firstAccepted, TIME_TO_CONNECT, "the client to connect");
    } else {
      InetSocketAddress address = Addresses.parse(offer);
      endpoint = worker.connect(address).join();
      for (int i = 0; i < workload.idleEndpoints(); i++) {
        worker.connect(address).join();
      }
    }
    MemorySegment nowhere = buffers.in.asSlice(0, 0);
    for (int i = 0; i < workload.idleReceives(); i++) {
      endpoint.receive(FIRST_IDLE_TAG + i, nowhere);
    }
  }

  @Override
  public String transport() {
    return Transports.describe(endpoint().transports());
  }

  @Override
  public void prepare(long size) {
    buffers.close();
    buffers = new LibraryBuffers(context, memory, workload.buffers(), size);
  }

  @Override
  public void ping() {
    startSend().join();
    receive();
  }

  @Override
  public void pong() {
    receive();
    startSend().join();
  }

  @Override
  public void push() {
    if (window.length == 1) {
      startSend().join();
    } else {
      window[makeRoom()] = startSend();
    }
  }

  @Override
  public void pull() {
    if (window.length == 1) {
      receive();
    } else {
      window[makeRoom()] = startReceive();
    }
  }

  @Override
  public void drain() {
    for (int i = 0; i < window.length; i++) {
      window[makeRoom()] = null;
    }
  }

  @Override
  public void check() {
    buffers.check();
  }

  @Override
  public void close() {
    worker.close();
    buffers.close();
    context.close();
  }

  final Endpoint endpoint() {
    return Objects.requireNonNull(endpoint);
  }

  /** Waits for the oldest operation, and returns its place in the window. */
  private int makeRoom() {
    int free = oldest;
    oldest = free + 1 == window.length ? 0 : free + 1;
    CompletableFuture<?> operation = window[free];
    if (operation != null) {
      operation.join();
    }
    return free;
  }
}
