package dev.ucxjava.cli.transfer;

import dev.ucxjava.Buffer;
import dev.ucxjava.Context;
import dev.ucxjava.Endpoint;
import dev.ucxjava.Listener;
import dev.ucxjava.Wire;
import dev.ucxjava.Worker;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** For peers on either wire with nothing added: a payload is one message. */
final class DirectStation implements Station {
  private final CommonOptions options;
  private final MessageMemory memory;
  private final Worker worker;
  private final Inbox inbox;

  DirectStation(Context context, CommonOptions options) {
    this.options = options;
    memory = options.newMemory(context);
    worker = options.workerBuilder(context).build();
    inbox = Inbox.of(worker, options);
  }

  @Override
  public Listener listen(InetSocketAddress address, Consumer<CompletableFuture<Peer>> onClient) {
    return worker.listen(
        address,
        client -> onClient.accept(CompletableFuture.completedFuture(new DirectPeer(client))));
  }

  @Override
  public Peer connect(InetSocketAddress address) {
    return new DirectPeer(worker.connect(address).join());
  }

  @Override
  public void close() {
    worker.close();
  }

  private final class DirectPeer implements Peer {
    private final Endpoint endpoint;

    DirectPeer(Endpoint endpoint) {
      this.endpoint = endpoint;
    }

    @Override
    public Endpoint endpoint() {
      return endpoint;
    }

    @Override
    public String describeMessages() {
      return options.describeMessages();
    }

    @Override
    public CompletableFuture<@Nullable Void> send(MemorySegment header, MemorySegment body) {
      return options.send(endpoint, header, body);
    }

    @Override
    public Optional<Message> receive(Duration limit) {
      return inbox.next(endpoint, limit).map(arrival -> fetch(arrival, limit));
    }

    @Override
    public void close() {
      if (options.wire() == Wire.PLAIN) {
        // A peer that closes first, as it may once it has its message, would count as dead.
        endpoint.close();
      } else {
        endpoint.closeAsync().join();
      }
    }

    @Override
    public void abort() {
      endpoint.abort();
      inbox.dropAllOf(endpoint);
    }

    private Message fetch(Inbox.Arrival arrival, Duration limit) {
      Buffer body;
      try {
        body = memory.allocate(arrival.size());
      } catch (RuntimeException | OutOfMemoryError e) {
        arrival.drop();
        throw e;
      }
      try {
        ConnectionOptions.await(
            arrival.receiveInto(body.segment()), limit, "the rest of a message");
        return new Message(arrival.header(), body);
      } catch (RuntimeException e) {
        body.close();
        throw e;
      }
    }
  }
}
