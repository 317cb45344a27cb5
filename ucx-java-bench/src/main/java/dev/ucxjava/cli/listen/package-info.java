/** The {@code listen} command: receives messages, and stores or echoes them. */
@NullMarked
package dev.ucxjava.cli.listen;

import org.jspecify.annotations.NullMarked;
