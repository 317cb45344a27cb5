import org.jspecify.annotations.NullMarked;

/** UCX for the JVM. Needs {@code --enable-native-access=dev.ucxjava}. */
@NullMarked
module dev.ucxjava {
  requires static transitive org.jspecify;
  requires org.slf4j;

  exports dev.ucxjava;
}
