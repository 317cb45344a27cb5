package dev.ucxjava.internal.os;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;

/** What the callers of native method handles share. */
public final class Linkage {
  /** The JDK specialises a method handle at its 128th call. */
  private static final int CALLS_UNTIL_SETTLED = 160;

  private Linkage() {}

  /** What to throw for the checked {@code Throwable} that a method handle declares. */
  public static RuntimeException unchecked(Throwable thrown) {
    if (thrown instanceof Error error) {
      throw error;
    }
    return thrown instanceof RuntimeException e ? e : new IllegalStateException(thrown);
  }

  /**
   * A function pointer, valid for good, to a static method of the lookup's top-level class. The
   * method must do nothing if all its arguments are 0.
   *
   * <p>The JDK allocates in a stub's first calls, and ends the JVM if the heap is full then. So
   * those calls are made here. They count only once the method's class is initialised, which is why
   * a nested class has to hold the pointer.
   */
  public static MemorySegment upcall(
      MethodHandles.Lookup lookup, String method, FunctionDescriptor descriptor) {
    try {
      Class<?> owner = lookup.ensureInitialized(lookup.lookupClass().getNestHost());
      MethodHandle target = lookup.findStatic(owner, method, descriptor.toMethodType());
      MemorySegment stub = Linker.nativeLinker().upcallStub(target, descriptor, Arena.global());
      for (int i = 0; i < CALLS_UNTIL_SETTLED; i++) {
        SystemCall.callWithZeros(stub);
      }
      return stub;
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
