package dev.ucxjava.examples;

import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static dev.ucxjava.testing.Waits.until;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.Buffer;
import dev.ucxjava.Context;
import dev.ucxjava.Endpoint;
import dev.ucxjava.Link;
import dev.ucxjava.Listener;
import dev.ucxjava.PollHandler;
import dev.ucxjava.Poller;
import dev.ucxjava.Tags;
import dev.ucxjava.UcxException;
import dev.ucxjava.Worker;
import dev.ucxjava.WorkerAddress;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.Pair;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the snippets of docs/connections.md, docs/messaging.md and docs/memory.md. */
class ManualTest {
  private static final int ECHO = 1;
  private static final long TAG = 7;

  private final Pair pair = new Pair();
  private final Context context = pair.context;
  private final Endpoint endpoint = pair.client;

  @AfterEach
  void close() {
    pair.close();
  }

  @Test
  void aListenerWithASecret() {
    byte[] secret = Bytes.pattern(32, 1).toArray(JAVA_BYTE);
    var accepted = new ConcurrentLinkedQueue<Endpoint>();

    Worker server = context.workerBuilder().secret(secret).build();
    Worker client = context.workerBuilder().secret(secret).build();

    Listener listener = server.listen(new InetSocketAddress("127.0.0.1", 0), accepted::add);
    Endpoint endpoint = client.connect(listener.localAddress()).join();

    assertConnected(endpoint, accepted);
  }

  @Test
  void aWorkerAddress() {
    Worker server = pair.serverWorker;
    Worker client = pair.clientWorker;
    var accepted = new ConcurrentLinkedQueue<Endpoint>();

    server.onConnectByAddress(accepted::add);
    byte[] published = server.address().toBytes();

    Endpoint endpoint = client.connect(WorkerAddress.fromBytes(published)).join();

    assertConnected(endpoint, accepted);
  }

  @Test
  void aTagMessage() {
    Endpoint client = pair.client;
    Endpoint server = pair.server;
    String text;

    long greeting = Tags.of("greeting");
    client.send(greeting, MemorySegment.ofArray("hello\0".getBytes(UTF_8)));
    try (Buffer message = server.receive(greeting).join()) {
      text = message.segment().getString(0);
    }

    assertThat(text).isEqualTo("hello");
  }

  @Test
  void aBufferThatIsHandedOver() {
    Buffer block = context.allocate(16 << 20);
    block.segment().fill((byte) 7);
    endpoint.handOver(TAG, block);

    try (Buffer message = await(pair.server.receive(TAG))) {
      assertThat(message.segment().get(JAVA_BYTE, (16 << 20) - 1)).isEqualTo((byte) 7);
    }
  }

  @Test
  void bothSidesSend() {
    MemorySegment mine = Bytes.pattern(4 << 20, 1);
    MemorySegment theirs = Bytes.pattern(4 << 20, 0);
    pair.server.send(Tags.of("halo"), Bytes.pattern(4 << 20, 2));
    pair.server.receive(Tags.of("halo")).thenAccept(Buffer::close);

    long halo = Tags.of("halo");
    var arrival = endpoint.receive(halo, theirs);
    endpoint.send(halo, mine).join();
    arrival.join();

    Bytes.check(theirs, 4 << 20, 2);
  }

  @Test
  void aDeadline() {
    var message = endpoint.receive(TAG).orTimeout(50, TimeUnit.MILLISECONDS);

    assertThat(failureOf(message)).isInstanceOf(TimeoutException.class);
    pair.awaitIdle();
  }

  @Test
  void aRequest() {
    Worker worker = pair.serverWorker;
    MemorySegment question = Bytes.of("anyone there?");
    var heard = new StringBuilder();
    Consumer<MemorySegment> reader = segment -> heard.append(Bytes.text(segment));

    worker.onMessage(
        ECHO,
        request ->
            request
                .receive()
                .thenCompose(
                    body -> {
                      try (body) {
                        return request.reply(body.segment());
                      }
                    }));

    try (Buffer answer = endpoint.request(ECHO, MemorySegment.NULL, question).join()) {
      reader.accept(answer.segment());
    }

    assertThat(heard).hasToString("anyone there?");
  }

  @Test
  void aBufferPerMessage() {
    try (Buffer buffer = context.allocate(Long.BYTES)) {
      buffer.segment().set(JAVA_LONG, 0, 42);
      endpoint.send(TAG, buffer.segment());
    }

    try (Buffer message = await(pair.server.receive(TAG))) {
      assertThat(message.segment().get(JAVA_LONG, 0)).isEqualTo(42);
    }
  }

  @Test
  void aMappedFile(@TempDir Path folder) throws IOException {
    Path path = Files.writeString(folder.resolve("data"), "mapped".repeat(1000));
    Arena mapping = Arena.ofShared();
    try (FileChannel file = FileChannel.open(path)) {
      MemorySegment contents = file.map(FileChannel.MapMode.READ_ONLY, 0, file.size(), mapping);
      try (Buffer loan = context.borrow(contents, mapping::close)) {
        endpoint.send(TAG, loan.segment());
      }
    }

    assertThat(Bytes.textAndClose(await(pair.server.receive(TAG))))
        .isEqualTo("mapped".repeat(1000));
    until("the file is unmapped", () -> !mapping.scope().isAlive());
  }

  @Test
  void aPollerThatEchoes() {
    try (Buffer buffer = context.allocate(64);
        Poller poller = context.newPoller()) {
      MemorySegment memory = buffer.segment();
      CompletableFuture<String> finished =
          pair.clientWorker
              .connect(poller.listen(Pair.ANY_PORT).localAddress())
              .thenCompose(
                  peer -> peer.send(TAG, Bytes.of("ping")).thenCompose(_ -> peer.receive(TAG)))
              .thenApply(Bytes::textAndClose);

      PollHandler handler =
          new PollHandler() {
            @Override
            public void onConnected(Link link) {
              link.receive(TAG, memory, 0, memory.byteSize(), 0);
            }

            @Override
            public void onReceived(Link link, long token, long tag, long size) {
              link.send(tag, memory, 0, size, token);
            }

            @Override
            public void onFailed(Link link, long token, UcxException failure) {
              link.abort();
            }
          };
      while (!finished.isDone() && !Thread.interrupted()) {
        if (poller.poll(handler) == 0) {
          poller.await(10, TimeUnit.MILLISECONDS);
        }
      }

      assertThat(finished).isCompletedWithValue("ping");
    }
  }

  private static void assertConnected(Endpoint dialled, Queue<Endpoint> accepted) {
    until("the server has its end", () -> !accepted.isEmpty());
    try (dialled) {
      dialled.send(TAG, Bytes.of("ping"));
      assertThat(Bytes.textAndClose(await(accepted.remove().receive(TAG)))).isEqualTo("ping");
    }
  }
}
