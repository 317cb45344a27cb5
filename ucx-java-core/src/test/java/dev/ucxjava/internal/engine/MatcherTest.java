package dev.ucxjava.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class MatcherTest {
  @Test
  void anEndedConnectionDoesNotGetTheMessagesOfTheNextWithItsId() {
    Connection ended = new Connection(7, null, null);
    Connection successor = new Connection(7, null, null);
    Inbound message = new Inbound();
    message.sender = successor;
    message.label = 1;
    successor.heldMessages++;
    Chain<Inbound> held = new Chain<>();
    held.add(message.heldNode);
    Matcher matcher = new Matcher(true, held);
    matcher.add(message, true);

    assertThat(matcher.messageFor(ended, 1, Receive.EXACT)).isNull();
    assertThat(matcher.messageFor(successor, 1, Receive.EXACT)).isSameAs(message);
  }
}
