package dev.ucxjava.internal.memory;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.internal.os.OtherProcess;
import dev.ucxjava.testing.ChildProcess;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class GivenBlocksTest {
  @Test
  void aBlockComesBackIfItsHolderDiesWhilePassingItOn() {
    var pool = new BufferPool(1 << 20);
    var given = new GivenBlocks();
    List<Block> returned = new ArrayList<>();
    Block block = pool.take(1);
    long guard = Guard.take();
    given.add(block, guard);

    try (var holder = ChildProcess.command("cat").start()) {
      Guard.set(guard, Guard.newSeal() - OtherProcess.OWN_ID + holder.pid());
      given.collectAll(returned::add);
      assertThat(returned).isEmpty();

      holder.closeInput();
      holder.awaitSuccess();
      given.collectAll(returned::add);
      assertThat(returned).containsExactly(block);
    } finally {
      pool.close();
    }
  }
}
