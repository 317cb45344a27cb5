package dev.ucxjava.cli.transfer;

import dev.ucxjava.Buffer;
import dev.ucxjava.Endpoint;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The other side of {@code listen} or {@code send}, whatever it speaks. */
public interface Peer {
  /** A message that has been received. Only an active one has a header. */
  record Message(MemorySegment header, Buffer body) implements AutoCloseable {
    @Override
    public void close() {
      body.close();
    }
  }

  /** The connection, for its addresses, transports and counters. */
  Endpoint endpoint();

  /** The kind of message that passes, in words. */
  String describeMessages();

  CompletableFuture<@Nullable Void> send(MemorySegment header, MemorySegment body);

  /** The next message, or empty if the connection has ended and none is left. */
  Optional<Message> receive(Duration limit);

  /** Closes in order, and fails the command if that shows that messages were lost. */
  void close();

  void abort();
}
