/** A worker's counters as Micrometer meters. */
@NullMarked
package dev.ucxjava.micrometer;

import org.jspecify.annotations.NullMarked;
