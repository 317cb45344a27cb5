package dev.ucxjava.internal.transfer;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.internal.collections.Chain;
import dev.ucxjava.internal.connection.Connection;
import dev.ucxjava.internal.connection.LoneConnection;
import org.junit.jupiter.api.Test;

class MatcherTest {
  @Test
  void anEndedConnectionDoesNotGetTheMessagesOfTheNextWithItsId() {
    Connection ended = new LoneConnection().connection;
    Connection successor = new LoneConnection().connection;
    assertThat(successor.id()).isEqualTo(ended.id());
    InboundMessage message = new InboundMessage();
    message.sender = successor;
    message.label = 1;
    successor.flow().hold(0);
    Chain<InboundMessage> held = new Chain<>();
    held.add(message.heldNode);
    Matcher matcher = new Matcher(held);
    matcher.add(message, true);

    assertThat(matcher.messageFor(ended, 1, ReceiveOperation.EXACT)).isNull();
    assertThat(matcher.messageFor(successor, 1, ReceiveOperation.EXACT)).isSameAs(message);
  }
}
