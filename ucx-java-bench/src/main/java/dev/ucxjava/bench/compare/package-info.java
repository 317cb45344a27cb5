/** The library beside its rivals. */
@NullMarked
package dev.ucxjava.bench.compare;

import org.jspecify.annotations.NullMarked;
