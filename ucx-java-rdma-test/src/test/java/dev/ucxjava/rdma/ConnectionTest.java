package dev.ucxjava.rdma;

import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.ucxjava.Buffer;
import dev.ucxjava.EndpointClosedException;
import dev.ucxjava.PeerFailedException;
import dev.ucxjava.Wire;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.Waits;
import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** How connections begin and end while both processes live. */
class ConnectionTest {
  private static final int TAG = 1;
  private static final int LARGE = 4 << 20;

  @ParameterizedTest
  @EnumSource
  void anOrderlyCloseDeliversWhatWasSent(Meeting meeting) {
    try (var pair = new RdmaPair(meeting.context(), Wire.MANAGED, meeting)) {
      var answer = pair.client.receive(TAG);
      await(pair.server.send(TAG, Bytes.pattern(LARGE, 0)));
      try (Buffer buffer = await(answer)) {
        Bytes.check(buffer.segment(), LARGE, 0);
      }
      pair.assertCarried(LARGE);

      int[] sizes = {8, 9000, LARGE, 100};
      var receives = IntStream.of(sizes).mapToObj(_ -> pair.server.receive(TAG)).toList();
      var sends =
          IntStream.of(sizes).mapToObj(n -> pair.client.send(TAG, Bytes.pattern(n, n))).toList();
      await(pair.client.closeAsync());
      sends.forEach(Waits::await);
      for (int i = 0; i < sizes.length; i++) {
        try (Buffer buffer = await(receives.get(i))) {
          Bytes.check(buffer.segment(), sizes[i], sizes[i]);
        }
      }
      assertThat(failureOf(pair.server.receive(TAG))).isInstanceOf(EndpointClosedException.class);
    }
  }

  @Test
  void thePairsCloseFindsABufferThatWasKept() {
    var pair = new RdmaPair();
    pair.client.send(TAG, Bytes.pattern(9000, 0));
    try (Buffer _ = await(pair.server.receive(TAG))) {
      assertThatExceptionOfType(AssertionError.class)
          .isThrownBy(() -> pair.close(Duration.ofSeconds(3)))
          .withMessageContaining("left behind");
    }
  }

  @Test
  void anAbortEndsWhatIsPendingOnBothSides() {
    try (var pair = new RdmaPair()) {
      var untaken = pair.client.send(TAG, Bytes.pattern(LARGE, 0));
      var untakenByUs = pair.server.send(TAG, Bytes.pattern(LARGE, 0));
      var unanswered = pair.server.receive(TAG + 1);
      Waits.until(
          "both offers arrive",
          () ->
              pair.serverWorker.stats().heldMessages() + pair.clientWorker.stats().heldMessages()
                  == 2);
      pair.assertCarried(0);

      pair.client.abort();
      assertThat(failureOf(untaken)).isInstanceOf(EndpointClosedException.class);
      assertThat(failureOf(untakenByUs)).isInstanceOf(PeerFailedException.class);
      assertThat(failureOf(unanswered)).isInstanceOf(PeerFailedException.class);
    }
  }
}
