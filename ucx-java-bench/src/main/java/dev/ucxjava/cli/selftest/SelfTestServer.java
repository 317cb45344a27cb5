package dev.ucxjava.cli.selftest;

import static dev.ucxjava.cli.selftest.SelfTest.ID;
import static dev.ucxjava.cli.selftest.SelfTest.STREAMED_SEED;
import static dev.ucxjava.cli.selftest.SelfTest.STREAMED_SIZE;
import static dev.ucxjava.cli.selftest.SelfTest.TAG;

import dev.ucxjava.ActiveMessage;
import dev.ucxjava.Buffer;
import dev.ucxjava.Context;
import dev.ucxjava.Endpoint;
import dev.ucxjava.Worker;
import dev.ucxjava.cli.Addresses;
import dev.ucxjava.cli.transfer.ConnectionOptions;
import dev.ucxjava.cli.transfer.MessageMemory;
import dev.ucxjava.cli.transfer.ReadyLine;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.CompletableFuture;

/** The far side of a {@link SelfTest}. Its parent keeps the deadlines, and kills it if need be. */
public final class SelfTestServer {
  private SelfTestServer() {}

  public static void serve(ConnectionOptions options) {
    try (Context context = options.newContext()) {
      serve(options, context, options.newMemory(context));
    }
  }

  private static void serve(ConnectionOptions options, Context context, MessageMemory memory) {
    try (Buffer buffer = memory.allocate(STREAMED_SIZE);
        Worker worker = options.workerBuilder(context).build()) {
      CompletableFuture<Endpoint> accepted = new CompletableFuture<>();
      worker.onMessage(ID, message -> echo(message, accepted.join(), memory));
      ReadyLine.print(worker.listen(Addresses.of(Addresses.LOOPBACK, 0), accepted::complete));
      Endpoint client = accepted.join();
      echoUntilEmpty(client, buffer.segment());
      swallowUntilEmpty(client, buffer.segment());
      swallowUntilEmpty(client, buffer.segment());
      memory.check(buffer.segment(), STREAMED_SIZE, STREAMED_SEED);
      // The client closes first, so that the plain wire cannot lose our last answer.
      client.closed().exceptionally(_ -> null).join();
    }
  }

  private static CompletableFuture<?> echo(
      ActiveMessage message, Endpoint client, MessageMemory memory) {
    Buffer body = memory.allocate(message.size());
    return message
        .receiveInto(body.segment())
        .thenCompose(_ -> client.sendMessage(ID, message.header(), body.segment()))
        .whenComplete((_, _) -> body.close());
  }

  private static void echoUntilEmpty(Endpoint client, MemorySegment buffer) {
    long size;
    do {
      size = client.receive(TAG, buffer).join().size();
      client.send(TAG, buffer.asSlice(0, size)).join();
    } while (size > 0);
  }

  private static void swallowUntilEmpty(Endpoint client, MemorySegment buffer) {
    long size;
    do {
      size = client.receive(TAG, buffer).join().size();
    } while (size > 0);
    client.send(TAG, buffer.asSlice(0, 0)).join();
  }
}
