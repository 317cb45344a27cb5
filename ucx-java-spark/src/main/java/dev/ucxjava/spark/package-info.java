/** Apache Spark's shuffle over UCX; see {@link dev.ucxjava.spark.UcxShuffleManager}. */
@NullMarked
package dev.ucxjava.spark;

import org.jspecify.annotations.NullMarked;
