package dev.ucxjava;

import static dev.ucxjava.testing.Waits.await;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Waits;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** The check with which most tests end must be able to fail. */
class PairTest {
  private final Pair pair = new Pair();

  @Test
  void aBufferThatWasNeverClosedIsFound() {
    pair.client.send(1, Bytes.of("kept"));
    await(pair.server.receive(1)).segment();

    assertLeftBehind("pooledBytesInUse=64");
  }

  @Test
  void aBufferThatOnlyTheCollectorGaveBackIsFound() {
    pair.client.send(1, Bytes.of("lost"));
    await(pair.server.receive(1));
    Waits.until(
        "it is back",
        () -> {
          System.gc();
          return pair.serverWorker.stats().pooledBytesInUse() == 0;
        });

    assertLeftBehind("lost unread: 1");
  }

  @Test
  void aReceiveThatOutlivesTheConnectionsIsFound() {
    pair.serverWorker.receive(0x2a);

    assertLeftBehind("receive with tag 0x2a from any peer");
  }

  @Test
  void aMessageThatWasClaimedAndForgottenIsFound() {
    pair.client.send(1, Bytes.of("kept"));
    await(pair.server.claim(TagFilter.ANY));

    assertLeftBehind("claimed but not fetched");
  }

  private void assertLeftBehind(String what) {
    assertThatThrownBy(() -> pair.close(Duration.ofMillis(300)))
        .isInstanceOf(AssertionError.class)
        .hasMessageContaining(what);
    assertThatThrownBy(pair.context::newWorker).hasMessageContaining("closed");
  }
}
