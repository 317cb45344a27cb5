package dev.ucxjava.internal.engine;

import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.Buffer;
import dev.ucxjava.Delivery;
import dev.ucxjava.Endpoint;
import dev.ucxjava.EndpointClosedException;
import dev.ucxjava.PeerFailedException;
import dev.ucxjava.internal.connect.Hello;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.Operation;
import dev.ucxjava.internal.connection.Operations;
import dev.ucxjava.internal.connection.Outcome;
import dev.ucxjava.internal.memory.Block;
import dev.ucxjava.internal.transfer.WireFormat;
import dev.ucxjava.internal.transfer.WireFormat.Kind;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.Pair;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Sends a worker headers that no version of the protocol would, over a real connection. */
class ProtocolFuzzTest {
  private static final long[] EDGES = {
    0, 1, -1, 2, 0x7fff, 0x8000, 1L << 60, Long.MAX_VALUE, Long.MIN_VALUE
  };
  private static final int MOST_WORDS = 10;

  private final Random random = new Random(Long.getLong("ucxjava.faults.seed", 1));
  private final Pair pair = new Pair(builder -> builder.closeTimeout(Duration.ofMillis(50)));
  private final BareEngine rogue = new BareEngine();

  @AfterEach
  void close() {
    rogue.close();
    pair.close();
  }

  @Test
  @Timeout(value = 30, unit = TimeUnit.MINUTES)
  void noHeaderHarmsTheWorkerOrItsOtherPeers() {
    pair.serverWorker.onMessage(0, message -> message.receive().thenAccept(Buffer::close));
    int violations = 0;
    for (int round = 0; round < Integer.getInteger("ucxjava.faults.fuzz", 100); round++) {
      Connection connection = rogue.connect(pair.listener);
      Endpoint victim = pair.nextAccepted();
      var pending = victim.receive(1);
      for (int i = 0; i < 8; i++) {
        long[] words = randomWords();
        int kind = random.nextInt(Kind.values().length + 1);
        words[0] = WireFormat.firstWord(Kind.MESSAGE, random.nextInt(2)) | kind;

        send(connection, words, random.nextInt(MOST_WORDS * Long.BYTES + 1));
      }
      // Whatever those did, this one ends the connection if it is still there.
      send(connection, new long[] {0xffff}, 8);
      rogue.stepUntil(connection::hasEnded);

      assertThat(failureOf(pending))
          .isInstanceOfAny(PeerFailedException.class, EndpointClosedException.class);
      violations +=
          await(victim.closed().handle((_, e) -> String.valueOf(e))).contains("protocol") ? 1 : 0;
      victim.close();
      pair.client.send(1, Bytes.pattern(8, round));
      try (Buffer message = await(pair.server.receive(1))) {
        Bytes.check(message.segment(), 8, round);
      }
    }
    assertThat(violations).isPositive();
    pair.awaitIdle();
  }

  @Test
  void aHelloIsEitherSoundOrRefusedWithAReason() {
    int sound = 0;
    for (int round = 0; round < 20_000; round++) {
      long[] words = randomWords();

      try {
        Hello hello =
            Hello.decode(
                MemorySegment.ofArray(words)
                    .asSlice(16, random.nextInt(MOST_WORDS * Long.BYTES - 15)));

        assertThat(Math.min(hello.window(), hello.peerTimeoutMillis())).isPositive();
        assertThat(hello.maxMessageSize()).isNotNegative();
        sound++;
      } catch (IllegalArgumentException e) {
        assertThat(e).hasMessageMatching("its? .*(bytes|out of range).*");
      }
    }
    assertThat(sound).isPositive();
  }

  private long[] randomWords() {
    return LongStream.generate(
            () -> random.nextInt(4) == 0 ? random.nextLong() : EDGES[random.nextInt(EDGES.length)])
        .limit(MOST_WORDS)
        .toArray();
  }

  private void send(Connection to, long[] words, int headerSize) {
    if (!to.takesSends()) {
      return;
    }
    Block block =
        rogue
            .transfers
            .payloads()
            .copyOf(MemorySegment.ofArray(words), 0, (long) words.length * Long.BYTES);
    long bodySize = random.nextInt(3) * 4;
    Delivery delivery = Delivery.values()[random.nextInt(3)];
    new RawMessage(rogue.transfers.operations(), to, block, bodySize)
        .post(headerSize, delivery)
        .attach(Outcome.IGNORED, 0);
  }

  /** Its header and its body are both the start of the block. */
  private static final class RawMessage extends Operation {
    RawMessage(Operations operations, Connection to, Block block, long bodySize) {
      super(operations);
      begin(to, block);
      address = block.address();
      size = bodySize;
    }

    Operation post(int headerSize, Delivery delivery) {
      posted(connection().lane().sendMessage(this, 0, address, headerSize, delivery));
      return this;
    }

    @Override
    public String describe() {
      return "fuzz";
    }
  }
}
