import org.jspecify.annotations.NullMarked;

/** UCX for the JVM. Needs {@code --enable-native-access=dev.ucxjava}. */
@NullMarked
@SuppressWarnings("module") // dev.ucxjava.cuda is built after this module
module dev.ucxjava {
  requires static org.jspecify;
  requires static jdk.jfr;
  requires org.slf4j;

  exports dev.ucxjava;
  exports dev.ucxjava.internal.memory to
      dev.ucxjava.cuda;

  uses dev.ucxjava.internal.memory.Accelerator;
}
