/** The {@code doctor} command: which UCX is loaded, what it can use, and what slows it. */
@NullMarked
package dev.ucxjava.cli.doctor;

import org.jspecify.annotations.NullMarked;
