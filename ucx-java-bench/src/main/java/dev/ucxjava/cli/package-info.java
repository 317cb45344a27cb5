/** The {@code ucx-java} command line, and what its commands share. */
@NullMarked
package dev.ucxjava.cli;

import org.jspecify.annotations.NullMarked;
