/** What the commands that move messages share: options, memory, an inbox and phrases. */
@NullMarked
package dev.ucxjava.cli.transfer;

import org.jspecify.annotations.NullMarked;
