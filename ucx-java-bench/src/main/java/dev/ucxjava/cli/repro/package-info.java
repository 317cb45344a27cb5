/** The {@code repro} command: many short-lived pairs of processes, to look for hangs. */
@NullMarked
package dev.ucxjava.cli.repro;

import org.jspecify.annotations.NullMarked;
