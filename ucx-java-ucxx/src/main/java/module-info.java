import org.jspecify.annotations.NullMarked;

/** Connections to Python programs that use UCXX or UCX-Py. */
@NullMarked
module dev.ucxjava.ucxx {
  requires transitive dev.ucxjava;
  requires org.slf4j;
  requires static org.jspecify;

  exports dev.ucxjava.ucxx;
}
