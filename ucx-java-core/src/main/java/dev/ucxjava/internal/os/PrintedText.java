package dev.ucxjava.internal.os;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ucxjava.internal.bindings.libc.Libc;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.function.Consumer;

/** Captures what a C function prints to a {@code FILE *}. */
public final class PrintedText {
  private PrintedText() {}

  public static String of(Consumer<MemorySegment> printer) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment text = arena.allocate(ADDRESS);
      MemorySegment stream = Libc.open_memstream(text, arena.allocate(JAVA_LONG));
      if (stream.address() == 0) {
        throw new OutOfMemoryError("cannot open a memory stream");
      }
      try {
        printer.accept(stream);
      } finally {
        Libc.fclose(stream);
      }
      String printed = NativeMemory.getString(text.get(ADDRESS, 0));
      NativeMemory.free(text.get(ADDRESS, 0).address());
      return printed;
    }
  }
}
