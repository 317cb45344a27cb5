/**
 * The {@code ucx-java} command line, and what any command may need: failures, child processes, and
 * the forms of sizes, durations and addresses.
 */
@NullMarked
package dev.ucxjava.cli;

import org.jspecify.annotations.NullMarked;
