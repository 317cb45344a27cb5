package dev.ucxjava.internal.ucx.quirks;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ucxjava.internal.os.Linkage;
import dev.ucxjava.internal.os.NativeMemory;
import dev.ucxjava.internal.os.ProcFiles;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A shared-memory segment of UCX's, as {@code /proc} shows it in a process.
 *
 * @param identity what the segment is called in every process
 */
public record SharedMapping(long address, long size, Identity identity) {
  // Linked by hand, as mremap is variadic.
  private static final MethodHandle REMAP =
      Linkage.libc(
          "mremap",
          FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_INT),
          Linker.Option.firstVariadicArg(4));
  private static final MethodHandle UNMAP =
      Linkage.libc("munmap", FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_LONG));
  private static final int MAY_MOVE = 1;
  private static final long FAILED = -1;

  /** For a System V segment the inode is its id. */
  public record Identity(String device, String inode, boolean systemV) {}

  /** The segments of the process with that folder; none if it has ended or is another user's. */
  public static List<SharedMapping> in(Path process) {
    return ProcFiles.read(process.resolve("maps"))
        .lines()
        .filter(line -> line.contains(" /SYSV") || line.contains("/ucx_shm_posix"))
        .map(SharedMapping::parse)
        .toList();
  }

  /**
   * Applies the action to a second mapping of the segment, as UCX may drop the first at any time.
   * Returns null if it has. By then the address may also show other memory.
   */
  <T> @Nullable T visit(Function<MemorySegment, @Nullable T> action) {
    try {
      long alias = (long) REMAP.invokeExact(address, 0L, size, MAY_MOVE);
      if (alias == FAILED) {
        return null;
      }
      try {
        return action.apply(NativeMemory.ALL.asSlice(alias, size));
      } finally {
        var _ = (int) UNMAP.invokeExact(alias, size);
      }
    } catch (Throwable e) {
      throw Linkage.unchecked(e);
    }
  }

  private static SharedMapping parse(String line) {
    String[] fields = line.split("[- ] *", 2);
    String[] rest = fields[1].split(" +", 6);
    long start = Long.parseUnsignedLong(fields[0], 16);
    long end = Long.parseUnsignedLong(rest[0], 16);
    return new SharedMapping(
        start, end - start, new Identity(rest[3], rest[4], rest[5].startsWith("/SYSV")));
  }
}
