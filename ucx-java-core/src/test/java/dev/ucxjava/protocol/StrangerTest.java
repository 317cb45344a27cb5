package dev.ucxjava.protocol;

import static dev.ucxjava.protocol.RawSocket.NOTHING;
import static dev.ucxjava.protocol.RawSocket.join;
import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import dev.ucxjava.ConnectFailedException;
import dev.ucxjava.Endpoint;
import dev.ucxjava.Wire;
import dev.ucxjava.protocol.Opening.Identity;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Route;
import java.io.IOException;
import java.time.Duration;
import java.util.HexFormat;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Another version, wire or protocol is named at once, and both sides go on working. */
class StrangerTest {
  /** The start of what a client of version 1 was recorded to send. */
  private static final String VERSION_1_REQUEST =
      "36000000000000000000000000000000030000000000000021406176616a2d78";

  private final LibrarySide host = new LibrarySide();

  @AfterEach
  void close() {
    host.close();
  }

  @Test
  void aClientOfAnotherVersionIsGreetedAndNamed() {
    try (var log = new CapturedLog();
        var client = RawSocket.dial(host.address)) {
      client.write(Opening.greeting(3, NOTHING));
      assertThat(client.readToEnd()).isEqualTo(Opening.greeting(NOTHING));
      log.await("it has protocol version 3, this side 2");
    }
  }

  @Test
  void aServerOfAnotherVersionIsNamed() {
    assertThat(failureAgainst(Opening.greeting(3, NOTHING)))
        .contains("it has protocol version 3, this side 2");
  }

  static Stream<Arguments> strangers() {
    return Stream.of(
        Arguments.of(HexFormat.of().parseHex(VERSION_1_REQUEST), "protocol version 1"),
        Arguments.of("GET / HTTP/1.1\r\nHost: a\r\n\r\n".getBytes(UTF_8), "it speaks HTTP"),
        Arguments.of(HexFormat.of().parseHex("1603010200010001fc0303"), "it speaks TLS"),
        Arguments.of("SSH-2.0-x\r\n".getBytes(UTF_8), "it speaks SSH"),
        Arguments.of("+\n".getBytes(UTF_8), "it began with the bytes 2b0a"));
  }

  @ParameterizedTest(name = "{1}")
  @MethodSource("strangers")
  void anotherProtocolIsNamedByBothRoles(byte[] first, String name) {
    try (var log = new CapturedLog();
        var client = RawSocket.dial(host.address)) {
      client.write(first);
      assertThat(client.readToEnd()).isEmpty();
      log.await(name);
    }
    assertThat(failureAgainst(first)).contains(name);
  }

  /** Such a server answers only once it has a whole line. */
  @Test
  void aWebServerIsNamed() throws IOException {
    HttpServer web = HttpServer.create(Pair.ANY_PORT, 0);
    web.start();
    try {
      assertThat(failureOf(host.worker.connect(web.getAddress())))
          .isInstanceOf(ConnectFailedException.class)
          .hasMessageContaining("it speaks HTTP");
    } finally {
      web.stop(0);
    }
  }

  @Test
  void aServerThatIsOnlySlowIsWaitedFor() {
    try (var door = new RawSocket.Door()) {
      var connecting = host.worker.connect(door.address());
      try (var slow = door.accept();
          var knock = door.accept()) {
        assertThat(knock.readToEnd()).isEqualTo(Opening.greeting(NOTHING));
        knock.write(Opening.greeting(NOTHING));
        knock.finish();
        assertThatThrownBy(() -> connecting.get(200, TimeUnit.MILLISECONDS))
            .isInstanceOf(TimeoutException.class);
        Opening.asServer(slow, NOTHING, Identity.WITHOUT_UCX);
        new SocketPeer(slow).closeInOrder();
        await(connecting).close();
      }
    }
  }

  @Test
  void aListenerCannotLeaveItsClientWaitingForACrossedDial() {
    assertThat(failureAgainst(join(Opening.greeting(NOTHING), Opening.record(Opening.CROSSED))))
        .contains("CROSSED");
  }

  /** A listener of version 1 is a UCX listener too. */
  @Test
  void thePlainWireIsNamedInBothDirections() {
    try (var log = new CapturedLog();
        var plain =
            new Pair(
                Route.TCP.context(),
                builder -> builder.wire(Wire.PLAIN).connectTimeout(Duration.ofMinutes(5)))) {
      assertThat(failureOf(plain.clientWorker.connect(host.address)))
          .isInstanceOf(ConnectFailedException.class)
          .hasMessageContaining("the other wire (managed)");
      log.await("it speaks UCX's own protocol, as the plain wire");
      assertThat(failureOf(host.worker.connect(plain.listener.localAddress())))
          .isInstanceOf(ConnectFailedException.class)
          .hasMessageContaining("the other wire or protocol version 1");

      Endpoint later = await(plain.clientWorker.connect(plain.listener.localAddress()));
      later.send(1, Bytes.pattern(8, 1));
      Bytes.checkAndClose(await(plain.nextAccepted().receive(1)), 8, 1);
      later.close();
    }
  }

  /** Why a connect fails to a server that sends these bytes, and keeps its socket open. */
  private String failureAgainst(byte[] answer) {
    try (var door = new RawSocket.Door()) {
      var connecting = host.worker.connect(door.address());
      try (var server = door.accept()) {
        server.write(answer);
        Throwable failure = failureOf(connecting);
        assertThat(failure).isInstanceOf(ConnectFailedException.class);
        return failure.getMessage();
      }
    }
  }
}
