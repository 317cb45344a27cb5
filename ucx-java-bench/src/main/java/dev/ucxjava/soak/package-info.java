/** The {@code soak} command: a long run with faults, to show that nothing hangs or leaks. */
@NullMarked
package dev.ucxjava.soak;

import org.jspecify.annotations.NullMarked;
