import org.jspecify.annotations.NullMarked;

/** A Netty transport over UCX. */
@NullMarked
module dev.ucxjava.netty {
  requires transitive dev.ucxjava;
  requires transitive io.netty.buffer;
  requires transitive io.netty.common;
  requires transitive io.netty.transport;
  requires static io.vertx.core;
  requires static org.jspecify;
  requires static org.reactivestreams;
  requires static reactor.core;
  requires static reactor.netty.core;

  exports dev.ucxjava.netty;
}
