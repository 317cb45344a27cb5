/** Results as tables, JSON, CSV and plots. */
@NullMarked
package dev.ucxjava.bench.report;

import org.jspecify.annotations.NullMarked;
