/** The library beside its rivals, and beside its targets. */
@NullMarked
package dev.ucxjava.bench.compare;

import org.jspecify.annotations.NullMarked;
