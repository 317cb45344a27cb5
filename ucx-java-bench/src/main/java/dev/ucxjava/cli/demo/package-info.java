/** The {@code demo} command: the self-test, shown to a newcomer. */
@NullMarked
package dev.ucxjava.cli.demo;

import org.jspecify.annotations.NullMarked;
