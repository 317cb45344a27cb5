/**
 * A Netty transport over UCX: build the event loops with {@link
 * dev.ucxjava.netty.UcxIoHandler#newFactory()}, and name {@link dev.ucxjava.netty.UcxSocketChannel}
 * or {@link dev.ucxjava.netty.UcxServerSocketChannel} as the channel class. Both ends must use it.
 */
@NullMarked
package dev.ucxjava.netty;

import org.jspecify.annotations.NullMarked;
