/** The {@code bench} command. */
@NullMarked
package dev.ucxjava.bench;

import org.jspecify.annotations.NullMarked;
