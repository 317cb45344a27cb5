import org.jspecify.annotations.NullMarked;

/** GPU memory for ucx-java. Needs {@code --enable-native-access=dev.ucxjava,dev.ucxjava.cuda}. */
@NullMarked
module dev.ucxjava.cuda {
  requires transitive dev.ucxjava;
  requires static org.jspecify;
  requires org.slf4j;

  exports dev.ucxjava.cuda;

  provides dev.ucxjava.internal.memory.Accelerator with
      dev.ucxjava.cuda.internal.CudaAccelerator;
}
