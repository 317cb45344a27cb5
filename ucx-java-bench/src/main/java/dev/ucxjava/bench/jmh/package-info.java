/** JMH benchmarks against a peer in another process. */
@NullMarked
package dev.ucxjava.bench.jmh;

import org.jspecify.annotations.NullMarked;
