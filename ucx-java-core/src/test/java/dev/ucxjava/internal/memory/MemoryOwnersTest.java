package dev.ucxjava.internal.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.ucxjava.testing.Bytes;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class MemoryOwnersTest {
  private final Arena arena = Arena.ofConfined();
  private final MemorySegment segment = arena.allocate(64);
  private final CountingOwner owner = new CountingOwner(MemoryKind.HOST);

  @AfterEach
  void close() {
    MemoryOwners.unregister(arena.scope());
    if (arena.scope().isAlive()) {
      arena.close();
    }
  }

  @Test
  void aPinRetainsTheOwnerOfTheSegmentsScope() {
    MemoryOwners.register(arena.scope(), owner);
    assertThat(MemoryOwners.pin(segment.asSlice(8), 4, 16)).isSameAs(owner);

    owner.release();
    assertThat(owner.frees()).isZero();
    owner.release();
    assertThat(owner.frees()).isOne();
  }

  @Test
  void memoryOfOthersHasNoOwner() {
    MemoryOwners.register(arena.scope(), owner);

    assertThat(MemoryOwners.pin(Bytes.of("heap"), 0, 4)).isNull();
    assertThat(MemoryOwners.pin(Arena.ofAuto().allocate(4), 0, 4)).isNull();
  }

  @Test
  void anUnregisteredScopeIsForgotten() {
    MemoryOwners.register(arena.scope(), owner);
    MemoryOwners.unregister(arena.scope());

    assertThat(MemoryOwners.pin(segment, 0, 64)).isNull();
  }

  @Test
  void aFreedOwnerIsRefusedThoughItsScopeLives() {
    MemoryOwners.register(arena.scope(), owner);
    owner.release();

    assertThatIllegalStateException()
        .isThrownBy(() -> MemoryOwners.pin(segment, 0, 64))
        .withMessageContaining("closed");
  }

  @Test
  void aClosedScopeIsRefusedThoughItsOwnerLives() {
    MemoryOwners.register(arena.scope(), owner);
    arena.close();

    assertThatIllegalStateException()
        .isThrownBy(() -> MemoryOwners.pin(segment, 0, 64))
        .withMessageContaining("closed");
    owner.release();
    assertThat(owner.frees()).isOne();
  }
}
