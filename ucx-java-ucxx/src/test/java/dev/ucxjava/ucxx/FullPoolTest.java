package dev.ucxjava.ucxx;

import static dev.ucxjava.testing.Waits.await;
import static dev.ucxjava.testing.Waits.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.MessageTooLargeException;
import dev.ucxjava.PeerFailedException;
import dev.ucxjava.testing.Bytes;
import dev.ucxjava.testing.Route;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.junit.jupiter.api.Test;

/** Calls of several messages, of which the pool has room for only some. */
class FullPoolTest {
  private static final int MIB = 1 << 20;

  @Test
  void anObjectWhoseBodyIsRefusedEndsTheConnectionThatItsSizeHasGoneOn() {
    try (Rig rig = withPoolOf(16 * MIB)) {
      assertThat(failureOf(rig.java.sendObject(PythonTag.NONE, Bytes.pattern(17 * MIB, 0))))
          .isInstanceOf(MessageTooLargeException.class);

      assertThat(failureOf(rig.python.endpoint.closed())).isInstanceOf(PeerFailedException.class);
    }
  }

  @Test
  void aListThatOutgrowsThePoolFailsAndLeavesItsTagInStep() {
    try (Rig rig = withPoolOf(16 * MIB);
        Arena arena = rig.context.newArena()) {
      MemorySegment frame = arena.allocate(6 * MIB);
      var list = rig.java.receiveMulti(PythonTag.NONE);
      rig.python.send(
          WirePeer.multiHeader(false, 6 * MIB, 6 * MIB, 6 * MIB),
          frame,
          frame,
          frame,
          Bytes.of("next"));

      assertThat(failureOf(list)).hasMessageContaining("poolLimit");
      assertThat(Bytes.textAndClose(await(rig.java.receive(PythonTag.NONE)))).isEqualTo("next");
    }
  }

  private static Rig withPoolOf(long limit) {
    return new Rig(
            Route.SHARED_MEMORY.builder().poolLimit(limit).build(), Dialect.UCXX, Rig.PATIENT)
        .accept();
  }
}
