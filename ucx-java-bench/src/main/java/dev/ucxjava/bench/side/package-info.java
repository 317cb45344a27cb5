/** One end of a measured connection, for the library and for each of its rivals. */
@NullMarked
package dev.ucxjava.bench.side;

import org.jspecify.annotations.NullMarked;
