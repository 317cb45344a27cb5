package dev.ucxjava.cli.repro;

import dev.ucxjava.Buffer;
import dev.ucxjava.Context;
import dev.ucxjava.Endpoint;
import dev.ucxjava.Wire;
import dev.ucxjava.Worker;
import dev.ucxjava.cli.Addresses;
import dev.ucxjava.cli.Durations;
import dev.ucxjava.cli.repro.ReproOptions.Placement;
import dev.ucxjava.cli.transfer.CommonOptions;
import dev.ucxjava.cli.transfer.CommonOptions.Api;
import dev.ucxjava.cli.transfer.MessageMemory;
import dev.ucxjava.cli.transfer.ReadyLine;
import dev.ucxjava.cli.transfer.Summary;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The program that each process of {@code repro} runs. It waits without limits and never for the
 * other side to be done, as the programs did that hung; the parent keeps the time.
 */
final class ReproSide {
  enum Role {
    LISTENER,
    SENDER
  }

  /** The iteration that is not counted, and that watches the message with a probe. */
  static final int OBSERVATION = 0;

  static final String SENDER_READY = "ready to send";
  static final String GO = "go";
  static final String TRANSPORT = "transport: ";
  static final String ROUTE = "route: ";
  static final String PROTOCOL = "protocol: ";

  private final int iteration;
  private final ReproOptions options;
  private final CommonOptions common;
  private final MessageMemory memory;
  private final Worker worker;
  private final InetSocketAddress address;
  private final @Nullable ProtocolProbe probe;

  private ReproSide(int iteration, ReproOptions options, MessageMemory memory, Worker worker) {
    this.iteration = iteration;
    this.options = options;
    this.common = options.common;
    this.memory = memory;
    this.worker = worker;
    this.address = Addresses.of(Addresses.LOOPBACK, options.port);
    this.probe = iteration == OBSERVATION ? new ProtocolProbe(common.tag()) : null;
  }

  static void play(Role role, int iteration, ReproOptions options) {
    HangReporter reporter = HangReporter.start();
    try (Context context = options.common.newContext();
        Worker worker = newWorker(context, iteration, options.common)) {
      MessageMemory memory = options.common.newMemory(context);
      reporter.worker.complete(worker);
      ReproSide side = new ReproSide(iteration, options, memory, worker);
      if (role == Role.LISTENER) {
        side.listen();
      } else {
        System.out.println(SENDER_READY);
        reporter.instruction.join();
        side.send();
      }
    }
  }

  /** A close that gave up at its deadline would hide a hang, and what it was waiting for. */
  private static Worker newWorker(Context context, int iteration, CommonOptions common) {
    Worker.Builder builder =
        common
            .workerBuilder(context)
            .connectTimeout(Durations.LONGEST)
            .closeTimeout(Durations.LONGEST)
            // A pair that fell back to its socket would pass without testing the transport that was
            // named.
            .requireUcx(common.ucx().opensTcp(Wire.MANAGED));
    // The probe's messages must not wait for credit behind the one that is held.
    return (iteration == OBSERVATION ? builder.receiveWindow(Long.MAX_VALUE) : builder).build();
  }

  private void listen() {
    CompletableFuture<Endpoint> accepted = new CompletableFuture<>();
    CompletableFuture<?> mayFetch =
        probe == null
            ? CompletableFuture.completedFuture(null)
            : accepted.thenCompose(probe::answer);
    CompletableFuture<MemorySegment> received = prepareReceive(accepted, mayFetch);
    ReadyLine.print(worker.listen(address, accepted::complete));
    try (Endpoint client = accepted.join()) {
      MemorySegment message = received.join();
      if (common.echo()) {
        common.send(client, MemorySegment.NULL, message).join();
      }
      close(client);
      memory.check(message, options.bytes, iteration);
    }
  }

  private void send() {
    Buffer madeBefore = options.placement(iteration) == Placement.BEFORE ? newMessage() : null;
    CompletableFuture.runAsync(
            () -> sendingTask(madeBefore),
            task -> Thread.ofPlatform().name("sending-task").start(task))
        .join();
  }

  private void sendingTask(@Nullable Buffer madeBefore) {
    CompletableFuture<Endpoint> connected = worker.connect(address);
    CompletableFuture<MemorySegment> echo =
        common.echo() ? prepareReceive(connected, CompletableFuture.completedFuture(null)) : null;
    try (Endpoint server = connected.join();
        Buffer message = madeBefore == null ? newMessage() : madeBefore) {
      System.out.println(TRANSPORT + Summary.transportsOf(server));
      CompletableFuture<@Nullable Void> sent = startSend(server, message.segment());
      if (probe != null) {
        System.out.println(PROTOCOL + probe.observe(server, sent));
      }
      sent.join();
      server.deviceRoute().ifPresent(route -> System.out.println(ROUTE + route));
      if (echo != null) {
        memory.check(echo.join(), options.bytes, iteration);
      }
      close(server);
    }
  }

  private CompletableFuture<@Nullable Void> startSend(Endpoint server, MemorySegment message) {
    if (!options.provokeHang || probe != null) {
      return common.send(server, MemorySegment.NULL, message);
    }
    return common.api() == Api.TAG
        ? server.send(common.tag() ^ 1, message)
        : server.sendMessage(common.id() ^ 1, MemorySegment.NULL, message);
  }

  /** Receives one message through an allocator, once {@code mayFetch} has completed. */
  private CompletableFuture<MemorySegment> prepareReceive(
      CompletableFuture<Endpoint> peer, CompletableFuture<?> mayFetch) {
    // The one buffer lasts as long as the process.
    SegmentAllocator allocator = (size, _) -> memory.allocate(size).segment();
    if (common.api() == Api.TAG) {
      return mayFetch
          .thenCompose(_ -> peer)
          .thenCompose(from -> from.receive(common.tag(), allocator));
    }
    CompletableFuture<CompletableFuture<MemorySegment>> fetching = new CompletableFuture<>();
    worker.onMessage(
        common.id(),
        message -> {
          CompletableFuture<MemorySegment> body =
              mayFetch.thenCompose(_ -> message.receive(allocator));
          fetching.complete(body);
          return body;
        });
    return fetching.thenCompose(body -> body);
  }

  /** On the plain wire, whoever closes second cannot tell that the other has not crashed. */
  private void close(Endpoint endpoint) {
    if (common.wire() == Wire.MANAGED) {
      endpoint.closeAsync().join();
    } else {
      endpoint.close();
    }
  }

  private Buffer newMessage() {
    Buffer message = memory.allocate(options.bytes);
    memory.fill(message.segment(), iteration);
    return message;
  }
}
