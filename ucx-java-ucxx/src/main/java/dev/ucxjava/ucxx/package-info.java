/**
 * Connections to Python programs that use UCXX or UCX-Py. Start at {@link
 * dev.ucxjava.ucxx.PythonWorker}.
 */
@NullMarked
package dev.ucxjava.ucxx;

import org.jspecify.annotations.NullMarked;
