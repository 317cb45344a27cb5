/** Makes two sides, in two processes, run the same pattern, and times it. */
@NullMarked
package dev.ucxjava.bench.run;

import org.jspecify.annotations.NullMarked;
