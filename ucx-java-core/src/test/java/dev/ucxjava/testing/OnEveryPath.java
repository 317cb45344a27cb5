package dev.ucxjava.testing;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs a test that takes a {@link Route} and a wire with each combination of them. */
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
@ParameterizedTest
@CsvSource({
  "SHARED_MEMORY,MANAGED",
  "SHARED_MEMORY,PLAIN",
  "TCP,MANAGED",
  "TCP,PLAIN",
  "SOCKET,MANAGED"
})
public @interface OnEveryPath {}
