package dev.ucxjava.cli.listen;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.ucxjava.Buffer;
import dev.ucxjava.Context;
import dev.ucxjava.Endpoint;
import dev.ucxjava.EndpointClosedException;
import dev.ucxjava.Listener;
import dev.ucxjava.Wire;
import dev.ucxjava.cli.Addresses;
import dev.ucxjava.cli.Durations;
import dev.ucxjava.cli.Failure;
import dev.ucxjava.cli.transfer.CommonOptions;
import dev.ucxjava.cli.transfer.ConnectionOptions;
import dev.ucxjava.cli.transfer.MessageMemory;
import dev.ucxjava.cli.transfer.Peer;
import dev.ucxjava.cli.transfer.PythonOptions;
import dev.ucxjava.cli.transfer.ReadyLine;
import dev.ucxjava.cli.transfer.Station;
import dev.ucxjava.cli.transfer.Summary;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "listen", description = "Receive messages of any size, and store or echo them.")
public final class ListenCommand implements Callable<Integer> {
  @Option(names = "--host", paramLabel = "HOST", description = "Default: ${DEFAULT-VALUE}.")
  private String host = Addresses.LOOPBACK;

  @Option(
      names = "--port",
      paramLabel = "PORT",
      description = "0 picks a free one. Default: ${DEFAULT-VALUE}.")
  private int port = 9092;

  @Option(names = "--once", description = "End with the first connection.")
  private boolean once;

  @Option(
      names = "--output",
      paramLabel = "FILE",
      description = "Write the messages there, one after another.")
  private @Nullable Path output;

  @Mixin private CommonOptions options = new CommonOptions();

  @Mixin private PythonOptions python = new PythonOptions();

  @Override
  public Integer call() throws IOException, InterruptedException {
    InetSocketAddress address = Addresses.of(host, port);
    python.applyTo(options);
    options.ucx().bindTo(address.getAddress(), options.wire());
    BlockingQueue<CompletableFuture<Peer>> accepted = new LinkedBlockingQueue<>();
    try (Context context = options.newContext();
        Station station = Station.open(context, options, python)) {
      MessageMemory memory = options.newMemory(context);
      Listener listener = station.listen(address, once ? firstOnly(accepted) : accepted::add);
      // Opened only now, so that a busy port does not cost the file its contents.
      try (FileChannel file =
          output == null ? null : FileChannel.open(output, CREATE, WRITE, TRUNCATE_EXISTING)) {
        ReadyLine.print(listener);
        if (once) {
          CompletableFuture<Peer> client =
              accepted.poll(patience().toNanos(), TimeUnit.NANOSECONDS);
          if (client == null) {
            throw Failure.timedOut(patience(), "a client");
          }
          listener.close();
          new Session(client.join(), memory, file).serve();
          return 0;
        }
        while (true) {
          CompletableFuture<Peer> client = accepted.take();
          Thread.ofPlatform()
              .daemon()
              .name("session")
              .start(() -> serveAndReport(client, memory, file));
        }
      }
    }
  }

  /** A second client that came before the listener closed would think that it had been served. */
  private static Consumer<CompletableFuture<Peer>> firstOnly(
      Queue<CompletableFuture<Peer>> accepted) {
    AtomicBoolean taken = new AtomicBoolean();
    return client -> {
      if (taken.getAndSet(true)) {
        var _ = client.thenAccept(Peer::abort);
      } else {
        accepted.add(client);
      }
    };
  }

  /** One client's failure must not end the service of the others. */
  private void serveAndReport(
      CompletableFuture<Peer> client, MessageMemory memory, @Nullable FileChannel file) {
    try {
      new Session(client.join(), memory, file).serve();
    } catch (RuntimeException | OutOfMemoryError e) {
      Failure.of(e).print();
    }
  }

  /** A server waits for its clients as long as it takes, unless it was given a limit. */
  private Duration patience() {
    return options.givenTimeout().orElse(Durations.LONGEST);
  }

  /** One client, from its first message to its end. */
  private final class Session {
    private final Peer peer;
    private final Endpoint client;
    private final MessageMemory memory;
    private final @Nullable FileChannel file;
    private long messages;
    private long bytes;
    private boolean echoRefused;

    Session(Peer peer, MessageMemory memory, @Nullable FileChannel file) {
      this.peer = peer;
      this.client = peer.endpoint();
      this.memory = memory;
      this.file = file;
    }

    void serve() {
      String transports = Summary.transportsOf(client);
      try {
        for (var next = peer.receive(patience());
            next.isPresent();
            next = peer.receive(patience())) {
          take(next.get());
        }
        if (echoRefused) {
          throw Failure.failed(
              Summary.peerOf(client) + " closed without taking its echoes; give both sides --echo");
        }
        // On the plain wire a close looks like a crash, and tag messages have no known sender.
        if (options.wire() == Wire.MANAGED) {
          requireAllTaken();
          options.await(client.closed(), "the connection to close");
        }
      } finally {
        peer.abort();
        System.out.printf(
            "received %s from %s over %s%n",
            Summary.traffic(messages, bytes), Summary.peerOf(client), transports);
      }
    }

    private void take(Peer.Message message) {
      try (message) {
        store(message.body());
        messages++;
        bytes += message.body().segment().byteSize();
        if (options.echo() && !echoRefused) {
          echo(message);
        }
      }
    }

    /** A client that has closed in order has been told that its other messages are here. */
    private void echo(Peer.Message message) {
      CompletableFuture<Boolean> refused =
          peer.send(message.header(), message.body().segment())
              .handle(
                  (_, failure) -> {
                    if (failure != null && !(failure instanceof EndpointClosedException)) {
                      throw Failure.of(failure);
                    }
                    return failure != null;
                  });
      echoRefused = ConnectionOptions.await(refused, patience(), "the client to take its echo");
    }

    private void store(Buffer message) {
      if (file == null) {
        return;
      }
      synchronized (file) {
        try {
          memory.store(message.segment(), file);
        } catch (IOException e) {
          throw Failure.failed("cannot write " + output + ": " + e.getMessage());
        }
      }
    }

    private void requireAllTaken() {
      long strays = client.traffic().messagesReceived() - messages;
      if (strays > 0) {
        throw Failure.failed(
            "%s sent %s that did not match %s; give both sides the same --api, --tag and --id"
                .formatted(
                    Summary.peerOf(client),
                    Summary.count(strays, "message"),
                    options.describeMessages()));
      }
    }
  }
}
