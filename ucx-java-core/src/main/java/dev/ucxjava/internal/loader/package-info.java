/** Finds UCX and loads it, leaving the JVM's signals and locale as they were. */
@NullMarked
package dev.ucxjava.internal.loader;

import org.jspecify.annotations.NullMarked;
