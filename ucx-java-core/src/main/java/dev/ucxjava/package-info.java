/**
 * UCX for the JVM. Start at {@link dev.ucxjava.Context}, which makes a {@link dev.ucxjava.Worker}
 * for futures or a {@link dev.ucxjava.Poller} for an event loop.
 */
@NullMarked
package dev.ucxjava;

import org.jspecify.annotations.NullMarked;
