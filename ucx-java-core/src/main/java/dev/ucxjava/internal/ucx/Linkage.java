package dev.ucxjava.internal.ucx;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.AddressLayout;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;

/**
 * Links generated functions again with every pointer as a {@code long}. On the data path that
 * spares a scope check for each argument and a segment for each result.
 */
public final class Linkage {
  private Linkage() {}

  public static MethodHandle downcall(
      MemorySegment function, FunctionDescriptor descriptor, Linker.Option... options) {
    return Linker.nativeLinker().downcallHandle(function, withLongs(descriptor), options);
  }

  /** A function pointer, valid for good, to a static method of the lookup's class. */
  static MemorySegment upcall(
      MethodHandles.Lookup lookup, String method, FunctionDescriptor descriptor) {
    FunctionDescriptor plain = withLongs(descriptor);
    try {
      MethodHandle target = lookup.findStatic(lookup.lookupClass(), method, plain.toMethodType());
      return Linker.nativeLinker().upcallStub(target, plain, Arena.global());
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(method, e);
    }
  }

  /** What to throw for the checked {@code Throwable} that a method handle declares. */
  public static RuntimeException unchecked(Throwable thrown) {
    if (thrown instanceof Error error) {
      throw error;
    }
    return thrown instanceof RuntimeException e ? e : new IllegalStateException(thrown);
  }

  private static FunctionDescriptor withLongs(FunctionDescriptor descriptor) {
    MemoryLayout[] arguments = descriptor.argumentLayouts().toArray(new MemoryLayout[0]);
    for (int i = 0; i < arguments.length; i++) {
      arguments[i] = withLong(arguments[i]);
    }
    MemoryLayout result = descriptor.returnLayout().orElse(null);
    return result == null
        ? FunctionDescriptor.ofVoid(arguments)
        : FunctionDescriptor.of(withLong(result), arguments);
  }

  private static MemoryLayout withLong(MemoryLayout layout) {
    return layout instanceof AddressLayout ? JAVA_LONG : layout;
  }
}
