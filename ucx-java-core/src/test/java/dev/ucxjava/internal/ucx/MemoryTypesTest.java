package dev.ucxjava.internal.ucx;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.ucxjava.internal.loader.UcxLibrary;
import dev.ucxjava.internal.os.NativeMemory;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class MemoryTypesTest {
  private static final int KNOWN_TO_EVERY_UCX = 5;

  @Test
  void aGpusMemoryIsNotTheHosts() {
    assertThat(typesNamed("host").detectsOnlyHost()).isTrue();
    assertThat(typesNamed("host").hasCuda()).isFalse();
    assertThat(typesNamed("host", "cuda").hasCuda()).isTrue();
    for (String device : List.of("cuda", "cuda-managed", "rocm", "rocm-managed")) {
      assertThat(typesNamed("host", device).detectsOnlyHost()).as(device).isFalse();
    }
  }

  @Test
  void anAdaptersOwnMemoryChangesNothing() {
    assumeTrue(UcxLibrary.load().version().atLeast(1, 16), "An older UCX has no such memory");

    assertThat(typesNamed("host", "rdma").detectsOnlyHost()).isTrue();
    assertThat(typesNamed("host", "rdma", "cuda").detectsOnlyHost()).isFalse();
  }

  /** Takes the numbers from the loaded UCX's own table of names. */
  private static MemoryTypes typesNamed(String... names) {
    UcxLibrary.load();
    long table = SymbolLookup.loaderLookup().findOrThrow("ucs_memory_type_names").address();
    long mask = 0;
    for (String name : names) {
      mask |=
          1L
              << IntStream.rangeClosed(0, KNOWN_TO_EVERY_UCX)
                  .filter(type -> nameAt(table + 8L * type).equals(name))
                  .findFirst()
                  .orElseThrow();
    }
    return new MemoryTypes(mask);
  }

  private static String nameAt(long entry) {
    return NativeMemory.getString(MemorySegment.ofAddress(NativeMemory.getLong(entry)));
  }
}
