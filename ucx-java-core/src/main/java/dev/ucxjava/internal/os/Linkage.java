package dev.ucxjava.internal.os;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;

/** What the callers of native method handles share. */
public final class Linkage {
  private Linkage() {}

  /** What to throw for the checked {@code Throwable} that a method handle declares. */
  public static RuntimeException unchecked(Throwable thrown) {
    if (thrown instanceof Error error) {
      throw error;
    }
    return thrown instanceof RuntimeException e ? e : new IllegalStateException(thrown);
  }

  /** A function pointer, valid for good, to a static method of the lookup's class. */
  public static MemorySegment upcall(
      MethodHandles.Lookup lookup, String method, FunctionDescriptor descriptor) {
    try {
      MethodHandle target =
          lookup.findStatic(lookup.lookupClass(), method, descriptor.toMethodType());
      return Linker.nativeLinker().upcallStub(target, descriptor, Arena.global());
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(method, e);
    }
  }

  /** Links a function of libc's that the generated bindings lack. */
  public static MethodHandle libc(
      String name, FunctionDescriptor descriptor, Linker.Option... options) {
    Linker linker = Linker.nativeLinker();
    return linker.downcallHandle(linker.defaultLookup().findOrThrow(name), descriptor, options);
  }
}
