package dev.ucxjava.internal.os;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetAddress;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SocketAddressesTest {
  @ParameterizedTest
  @CsvSource({
    "127.0.0.1, 127.0.1.1, true",
    "::1, ::1, true",
    "203.0.113.7, 203.0.113.7, true",
    "203.0.113.8, 203.0.113.7, false"
  })
  void aClientIsOfThisHostOnlyByOneOfItsAddresses(String client, String own, boolean local) {
    assertThat(
            SocketAddresses.isOfThisHost(InetAddress.ofLiteral(client), InetAddress.ofLiteral(own)))
        .isEqualTo(local);
  }
}
