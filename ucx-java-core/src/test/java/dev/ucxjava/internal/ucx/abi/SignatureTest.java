package dev.ucxjava.internal.ucx.abi;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.internal.bindings.ucp.Ucp;
import dev.ucxjava.internal.loader.UcxLibrary;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class SignatureTest {
  @ParameterizedTest
  @EnumSource
  void isThatOfTheHeadersWithLongsForPointers(Signature signature) throws Exception {
    UcxLibrary.load();
    MethodType generated = generated(signature.nameInC()).toMethodType();

    assertThat(signature.descriptor.toMethodType())
        .isEqualTo(
            MethodType.methodType(
                plain(generated.returnType()),
                generated.parameterList().stream().<Class<?>>map(SignatureTest::plain).toList()));
  }

  private static FunctionDescriptor generated(String name) throws ReflectiveOperationException {
    Method descriptor =
        name.endsWith("_t")
            ? Class.forName(Ucp.class.getPackageName() + "." + name).getMethod("descriptor")
            : Ucp.class.getMethod(name + "$descriptor");
    return (FunctionDescriptor) descriptor.invoke(null);
  }

  private static Class<?> plain(Class<?> type) {
    return type == MemorySegment.class ? long.class : type;
  }
}
