/** The test between two processes that {@code demo} and {@code doctor} both run. */
@NullMarked
package dev.ucxjava.cli.selftest;

import org.jspecify.annotations.NullMarked;
