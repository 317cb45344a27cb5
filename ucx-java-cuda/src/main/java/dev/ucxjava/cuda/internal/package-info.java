/** Loads CUDA and prepares UCX for it. Not exported. */
@NullMarked
package dev.ucxjava.cuda.internal;

import org.jspecify.annotations.NullMarked;
