package dev.ucxjava.ucxx;

import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.ConnectFailedException;
import dev.ucxjava.Listener;
import dev.ucxjava.PeerFailedException;
import dev.ucxjava.UcxStatus;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Route;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HandshakeTest {
  @ParameterizedTest
  @CsvSource({"UCXX, UCX_PY", "UCX_PY, UCXX"})
  void aClientNamesTheListenersDialect(Dialect ours, Dialect theirs) {
    try (Rig rig = new Rig(Route.TCP, ours, Rig.PATIENT)) {
      var connecting = rig.answer();
      rig.python.announce(theirs);

      assertThat(failureOf(connecting))
          .isInstanceOf(ConnectFailedException.class)
          .hasMessageEndingWith("the peer speaks " + theirs);
      assertThat(failureOf(rig.python.endpoint.closed())).isInstanceOf(PeerFailedException.class);
    }
  }

  @Test
  void aListenerNamesAUcxxClient() {
    try (Rig rig = new Rig(Route.TCP, Dialect.UCX_PY, Rig.PATIENT)) {
      rig.dial();
      rig.python.announce(Dialect.UCXX);

      assertThat(Rig.next(rig.refusals)).hasMessageEndingWith("the peer speaks UCXX");
      assertThat(rig.accepted).isEmpty();
    }
  }

  @Test
  void aListenerSuspectsUcxPyOfAClientThatLeavesWithoutAnswering() {
    try (Rig rig = new Rig(Route.TCP, Dialect.UCXX, Rig.PATIENT)) {
      rig.dial();
      rig.python.hear(Dialect.UCXX);
      rig.python.endpoint.abort();

      assertThat(Rig.next(rig.refusals)).hasMessageContainingAll("left", "probably speaks UCX-Py");
    }
  }

  @Test
  void aSilentListenerIsTakenForAPlainProgram() {
    try (Rig rig = new Rig(Route.TCP, Dialect.UCX_PY, Duration.ofSeconds(2))) {
      assertThat(failureOf(rig.answer()))
          .hasMessageContainingAll("2000 ms", "plain wire")
          .isInstanceOfSatisfying(
              ConnectFailedException.class,
              failure -> assertThat(failure.status()).isEqualTo(UcxStatus.TIMED_OUT));
    }
  }

  @Test
  void aListenerOutlivesAWrongChecksum() {
    try (Rig rig = new Rig(Route.TCP, Dialect.UCX_PY, Rig.PATIENT)) {
      rig.dial();
      await(rig.python.endpoint.stream().send(WirePeer.words(1, 2, 3)));

      assertThat(Rig.next(rig.refusals)).hasMessageContaining("checksum is neither");
      assertThat(rig.accept().java.endpoint().isOpen()).isTrue();
    }
  }

  @Test
  void anAnnouncementMayComeInPieces() {
    try (Rig rig = new Rig(Route.TCP, Dialect.UCX_PY, Rig.PATIENT)) {
      var connecting = rig.answer();
      WirePeer.announcement(Dialect.UCX_PY)
          .elements(JAVA_BYTE)
          .forEach(piece -> await(rig.python.endpoint.stream().send(piece)));
      rig.java = await(connecting);

      rig.java.send(PythonTag.NONE, Bytes.of("whole"));
      assertThat(Bytes.text(rig.python.receive(WirePeer.MESSAGES))).isEqualTo("whole");
    }
  }

  @Test
  void cancellingAConnectHangsUp() {
    try (Rig rig = new Rig(Route.TCP, Dialect.UCXX, Duration.ofMinutes(5))) {
      assertThat(rig.answer().cancel(false)).isTrue();

      assertThat(failureOf(rig.python.endpoint.closed())).isInstanceOf(PeerFailedException.class);
    }
  }

  @Test
  void aCallbackThatThrowsLosesItsClient() {
    try (Rig rig = new Rig(Route.TCP, Dialect.UCXX, Rig.PATIENT)) {
      Listener listener =
          rig.worker.listen(
              Pair.ANY_PORT,
              _ -> {
                throw new IllegalStateException("on purpose");
              });
      WirePeer python = new WirePeer(await(rig.theirWorker.connect(listener.localAddress())));
      python.hear(Dialect.UCXX);
      python.announce(Dialect.UCXX);

      assertThat(failureOf(python.endpoint.closed())).isInstanceOf(PeerFailedException.class);
    }
  }
}
