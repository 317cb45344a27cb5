import org.jspecify.annotations.NullMarked;

/** Micrometer meters for ucx-java. */
@NullMarked
module dev.ucxjava.micrometer {
  requires transitive dev.ucxjava;
  requires transitive micrometer.core;
  requires static org.jspecify;

  exports dev.ucxjava.micrometer;
}
